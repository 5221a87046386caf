//! `arenite pack`, as a user runs it.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

const CHAIN: &str = "id,lower,upper,size\n007,0,2,100\nb,1,3,60\nc,2,4,80\n";
const PACKED: &str = "id,lower,upper,size,offset\n007,0,2,100,0\nb,1,3,60,100\nc,2,4,80,0\n";

struct Run {
    status: Option<i32>,
    out: String,
    messages: String,
    folder: TempDir,
}

fn pack(input: impl AsRef<[u8]>, options: &str) -> Run {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.csv"), input).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_arenite"));
    command.current_dir(&folder).args(["pack", "in.csv"]).args(options.split_whitespace());
    let output = command.output().unwrap();
    let [out, messages] = [output.stdout, output.stderr].map(|t| String::from_utf8(t).unwrap());
    Run { status: output.status.code(), out, messages, folder }
}

fn assert_refused(input: impl AsRef<[u8]>, options: &str, cause: &str) {
    let run = pack(input, &format!("{options} -o out.csv --svg out.svg"));
    assert_eq!(run.status, Some(1), "{cause}");
    assert!(run.messages.contains(cause), "{}", run.messages);
    assert_eq!(fs::read_dir(&run.folder).unwrap().count(), 1, "an output was left behind");
}

#[test]
fn writes_the_same_rows_with_offsets() {
    let run = pack(CHAIN, "");
    assert_eq!(run.out, PACKED);
    assert_eq!(run.messages, "3 buffers in 160 bytes, which is optimal\n");
    let run = pack(CHAIN, "--planner greedy --capacity 1K -o in.csv");
    assert_eq!(fs::read_to_string(run.folder.path().join("in.csv")).unwrap(), PACKED);
    assert!(pack(CHAIN, "--planner linear").messages.contains("240 bytes, 50.00% above"));
    assert_eq!(pack("id,lower,upper,size", "--svg a.svg").out, "id,lower,upper,size,offset\n");
}

#[test]
fn reads_files_as_people_save_them() {
    let titled = "Buffers, rev. 2\r\n\r\n ID ; Lower ; UPPER ; Size ;\r\n;;;\r\n\
                  007; 0; 2; 100,0;\r\n\"b\";1;3;60\r\n\r\nc;2;4;0x50\r\n";
    let utf16 = format!("\u{FEFF}{}", CHAIN.replace(',', "\t"));
    let utf16: Vec<u8> = utf16.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for input in
        [titled.into(), format!("\u{FEFF}{CHAIN}").into(), utf16, CHAIN.replace('\n', "\r").into()]
    {
        assert_eq!(pack(&input, "").out, PACKED, "{}", String::from_utf8_lossy(&input));
    }
    let shuffled = "size,note,upper,alignment,lower,id\n3,\"a, b\",9000000000,,-5,x\n2,,1,8,0,y\n";
    let packed = "size,note,upper,alignment,lower,id,offset\n\
                  3,\"a, b\",9000000000,1,-5,x,2\n2,,1,8,0,y,0\n";
    assert_eq!(pack(shuffled, "").out, packed);
}

#[test]
fn names_the_line_and_the_cause() {
    for (row, cause) in [
        ("d,0,1,many", "line 6: size \"many\": it is not a whole number"),
        ("d,0,1,\"1,024\"", "line 6: size \"1,024\": ',' could mark thousands or decimals"),
        ("d,0,1,1,024", "line 6: \"024\" is past the header's 4 columns"),
        ("d,0,1", "line 6: size \"\": it is empty"),
        ("d,0,1,-1", "line 6: size \"-1\": it is negative"),
        ("d,5,1,1", "line 6: lower 5 is after upper 1"),
        ("b,0,1,1", "line 6: the id \"b\" is also on line 3"),
        ("Total,3,9,240", "line 6: it is the total of the rows"),
        ("d,0,1,1.05E+06", "line 6: size \"1.05E+06\": its last digits may have been rounded"),
        (",0,1,1", "line 6: the id is empty"),
        ("d,0,1,18446744073709551615", "2^62 bytes"),
    ] {
        for ending in ["\n", "\r\n"] {
            assert_refused(format!("{CHAIN}\n{row}").replace('\n', ending), "", cause);
        }
    }
    assert_refused("", "", "it has no header");
    assert_refused(format!("a,0,1,8\n{CHAIN}"), "", "it has no header above its buffers");
    assert_refused("title\nid;start;upper;size", "", "line 2: the header lacks lower");
    assert_refused("id,lower,upper,size,Size", "", "2 columns are named size");
    assert_refused(b"id,lower,upper,size\nZ\xFCrich,0,1,1", "", "line 2 is not UTF-8");
}

#[test]
fn says_why_a_capacity_is_missed() {
    let padded = "id,lower,upper,size,alignment\na,0,2,3,4\nb,1,3,3,4\n";
    assert_refused(CHAIN, "--capacity 159", "160 are live at once");
    assert_refused(CHAIN, "--capacity 200 --planner linear", "takes 240 bytes");
    assert_refused(padded, "--capacity 6", "proved that no layout fits in 6 bytes; 7 would do");
    assert_refused(padded, "--capacity 6 --effort 0", "raise --effort, or allow 7 bytes");
}

#[test]
fn checks_given_offsets_unless_a_planner_is_named() {
    let loose = PACKED.replace("60,100", "60,140");
    let run = pack(&loose, "");
    assert_eq!(run.out, loose);
    assert!(run.messages.starts_with("the given layout is valid: 3 buffers in 200 bytes"));
    assert_refused(&loose, "--capacity 199", "the given layout takes 200 bytes");

    let wrong = PACKED.replace("60,100", "60,99");
    let cause =
        "\"007\" (line 2, bytes 0..100) and \"b\" (line 3, bytes 99..159) overlap at time 1";
    assert_refused(&wrong, "", cause);
    assert_eq!(pack(&wrong, "--planner search").out, PACKED);
    assert_refused(PACKED.replace("60,100", "60,"), "", "line 3: offset \"\": it is empty");
    assert_refused("id,lower,upper,size,alignment,offset\na,0,1,1,4,2", "", "a multiple of 4");
}

#[test]
fn ids_stay_text() {
    let run = pack("id,lower,upper,size\n<b>&\u{1},0,1,1\n=1+1,1,2,1\n", "--svg a.svg");
    assert_eq!(run.out, "id,lower,upper,size,offset\n<b>&\u{1},0,1,1,0\n'=1+1,1,2,1,0\n");
    assert_eq!(pack(&run.out, "").out, run.out);
    let picture = fs::read_to_string(run.folder.path().join("a.svg")).unwrap();
    assert!(picture.contains("<title>&lt;b&gt;&amp;\u{FFFD}: 1 bytes at 0, live 0..1</title>"));
    assert!(picture.contains("x='740.000' y='40.000' width='600.000' height='700.000'"));
    assert!(!picture.contains("<b>"));
}
