use std::cell::RefCell;
use std::io::Cursor;

use super::*;

/// The numbers and the notes, or the refusal.
fn outcome(
    file: &[u8],
    elements: usize,
    header: Option<Header>,
) -> Result<(Vec<f64>, String), String> {
    let (mut numbers, notes) = (Vec::new(), RefCell::new(String::new()));
    let mut put = |number| {
        numbers.push(number);
        Ok(())
    };
    let notify = |note: &str| notes.borrow_mut().push_str(note);
    read(Cursor::new(file), elements, header, false, &notify, &mut put)
        .map_err(|error| error.to_string())?;
    Ok((numbers, notes.into_inner()))
}

#[test]
fn two_rows_read_alike_however_they_are_saved_and_what_is_left_out_is_told() {
    for (file, note) in [
        (&b"1.5,2.5\n4.5,5.5"[..], ""),
        (b"Temp \xB0C,H\xF6he\r\n1.5,2.5\r\n4.5,5.5\r\n", "starts on line 2"),
        (b"Sensor,7,v2\n\nx,y\ns,m\n1.5,2.5\n4.5,5.5\n", "starts on line 5"),
        (b"Taken on day 7\n1.5 2.5\n4.5 5.5\n", "starts on line 2"),
        (b"Sensor;7\nt;x;y\n10:00;1,5;2,5\n10:01;4,5;5,5\n", "column 1 holds no input"),
        (b",a,b\n17,1.5,2.5\n4,4.5,5.5\n", "column 1 holds no input"),
        (b"x,Label,y\n1.5,7,2.5\n4.5,0,5.5\n", "column 2 holds no input"),
        (b"# x,y,label\n1.5,2.5,7\n4.5,5.5,0\n", "column 3 holds no input"),
        (b"# label x y\n7 1.5 2.5\n0 4.5 5.5\n", "column 1 holds no input"),
        (b"# the class of 2026\n1.5 2.5\n4.5 5.5\n", ""),
        (b",0,1\n0,1.5,2.5\n1,4.5,5.5\n", "column 1 holds no input"),
        (b"1.5,2.5,walk\n4.5,5.5,\"run; fast\"\n", "column 3 holds no input"),
        (b"| x | y |\n|---|---|\n| 1.5 | 2.5 |\n| 4.5 | 5.5 |\n", "column 1 holds no input"),
        (b"1.5,2.5\n,\n4.5,5.5\n,\n", "line 2 are left out"),
        (b"1.5,2.5,\"a\n9,9,b\"\n4.5,5.5,c\n", "one row of line 1"),
        (b"#1,1.5,2.5\n#2,4.5,5.5\n", "column 1 holds no input"),
    ] {
        let (numbers, notes) = outcome(file, 2, None).unwrap();
        assert_eq!(numbers, [1.5, 2.5, 4.5, 5.5], "{}", file.escape_ascii());
        assert!(notes.contains(note) && notes.is_empty() == note.is_empty(), "{notes}");
    }
}

#[test]
fn one_tensor_may_take_any_rows() {
    for text in ["1.5, 2.5, 3.5,\n4.5\n", "sep=;\nWert\n1,5\n2,5\n3,5\n4,5", "1.5\t2.5\n3.5\t4.5"] {
        assert_eq!(outcome(text.as_bytes(), 4, None).unwrap().0, [1.5, 2.5, 3.5, 4.5], "{text:?}");
    }
    assert!(outcome(b"x\n1\n\n2\n", 1, None).unwrap().1.contains("such as line 3"));
}

#[test]
fn no_row_is_dropped_or_shifted() {
    for (text, elements, cause) in [
        ("time,x,y\n10:00,,2.5\n10:01,,3.5\n10:02,4.5,5.5\n", 2, "line 2, column 2: it is empty"),
        ("time,x,y\n10:00,,\n10:02,4.5,5.5\n", 2, "line 2, column 2: it is empty"),
        ("time,x,y\n10:00,1.5\n10:02,4.5,5.5\n", 2, "line 2, column 3: it is empty"),
        ("x,y\nNA,3.5\n4.5,5.5\n", 2, "line 2, column 1: \"NA\""),
        ("x,y\n?,?\n4.5,5.5\n", 2, "line 2, column 1: \"?\""),
        ("x,y\noops,3.5\n4.5,5.5\n", 2, "line 2, column 1: \"oops\""),
        ("x\n1.5\n\"\"\n3.5\n", 1, "line 3, column 1: it is empty"),
        ("x\n\"\"\n3.5\n", 1, "line 2, column 1: it is empty"),
        ("x,y\n1,2\n3,\n4,5\n", 5, "line 3, column 2: it is empty"),
        ("x,y\n1,2\nx,y\n3,4\n", 2, "line 3, column 1"),
        ("1,,3\n", 3, "line 1, column 2"),
        ("1,2,3\n4,5\n", 4, "line 2 has 2 of 3 cells"),
        ("a,1,2\nb,3,4\nTotal,4,6\n", 2, "line 3 seems to sum up"),
        ("1,2,\"a\n3,4,b\n", 2, "never closed"),
        (",a,b\n0,1.5,2.5\n", 3, "an unnamed first one"),
        ("Wert\n1,5\n2,5\n", 2, "commas may be decimal"),
        ("x,y\n1,5,-2,25\n", 4, "commas may be decimal"),
        ("1,5\n2,5\n", 1, "put sep=;"),
        ("only,words\n", 2, "no row of numbers"),
    ] {
        let refusal = outcome(text.as_bytes(), elements, None).unwrap_err();
        assert!(refusal.contains(cause), "{text:?}: {refusal}");
    }
}

#[test]
fn the_user_says_whether_numbers_are_a_header() {
    for (text, first, rest) in [
        ("0,1\n1.5,2.5\n", &[0.0, 1.0][..], &[1.5, 2.5][..]),
        ("1,2,3\n7,7,7\n", &[1.0, 2.0, 3.0], &[7.0; 3]),
        ("label,410,435,500\napple,1.5,2.5,3.5\n", &[410.0, 435.0, 500.0], &[1.5, 2.5, 3.5]),
    ] {
        let read = |header| outcome(text.as_bytes(), first.len(), header).map(|read| read.0);
        assert!(read(None).unwrap_err().contains("--header"), "{text:?}");
        assert_eq!(read(Some(Header::Present)).unwrap(), rest);
        assert_eq!(read(Some(Header::Absent)).unwrap(), [first, rest].concat());
    }
    for (text, width) in [("0,1\n1,1\n", 2), ("2025,2026\n0.5,1\n", 2), ("0.5,1.0,1.5\n7,7,7\n", 3)]
    {
        assert!(outcome(text.as_bytes(), width, None).unwrap().1.contains("--header"), "{text:?}");
    }
    assert_eq!(outcome(b"0,0,0\n0.5,0.1,0\n", 3, None).unwrap().1, "");
}

#[test]
fn a_random_table_is_read_whole_and_one_gap_in_it_is_named() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let (width, height) = (random.usize(2..6), random.usize(2..30));
        let (separator, mark) =
            random.choice([(",", "."), (";", ","), ("\t", ","), ("|", ".")]).unwrap();
        let numbers: Vec<_> =
            (0..width * height).map(|_| f64::from(random.i8(..)) + 0.25).collect();
        let mut cells: Vec<_> = numbers.iter().map(|n| n.to_string().replace('.', mark)).collect();
        let (has_times, ending) = (random.bool(), random.choice(["\n", "\r\n", "\r"]).unwrap());
        let save = |cells: &[String]| {
            let names = vec!["x".to_string(); width];
            let rows = [&names[..]].into_iter().chain(cells.chunks(width));
            let time = if has_times { format!("12:00{separator}") } else { String::new() };
            rows.map(|row| format!("{time}{}{ending}", row.join(separator))).collect::<String>()
        };
        assert_eq!(outcome(save(&cells).as_bytes(), width, None).unwrap().0, numbers);

        let gap = random.usize(..cells.len());
        cells[gap] = random.choice(["", "NA", "#N/A", "\"\""]).unwrap().into();
        let refusal = outcome(save(&cells).as_bytes(), width, None).unwrap_err();
        let line = refusal.strip_prefix("line ").and_then(|rest| rest.split([',', ' ']).next());
        assert_eq!(line, Some(&*(2 + gap / width).to_string()), "{refusal}");
    }
}
