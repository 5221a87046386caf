//! Lists of class names.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Cursor;
use std::path::Path;

use serde_json::Value;

use crate::error::{Error, FileError, Result, refuse, require};
use crate::table::{Row, Table};

const SEPARATORS: [char; 5] = [',', ';', '\t', '|', ':'];

/// What a list's header is called, word for word. `class_0` and `name tag` are names.
const HEADER_WORDS: [&str; 8] =
    ["label", "labels", "class", "classes", "name", "names", "category", "categories"];

/// Reads the names of the classes, which are as many as one of `counts` says.
///
/// They stand one on each line, with or without their number; all on one line; in a table with a
/// column of numbers; or in JSON. `notify` is told of any line that is left out.
///
/// # Errors
/// If the file cannot be read, has another number of names, or leaves their order in doubt.
pub fn read(path: &Path, counts: &[usize], notify: fn(&str)) -> Result<Vec<String>> {
    let notify = |note: &str| notify(&format!("{}: {note}", path.display()));
    let names = fs::read(path).map_err(Into::into).and_then(|file| parse(&file, counts, &notify));
    names.map_err(|cause| Error::Labels { path: path.into(), cause })
}

fn parse(file: &[u8], counts: &[usize], notify: &dyn Fn(&str)) -> Result<Vec<String>, FileError> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(file);
    let text = Vec::from_iter(text.lines().filter(|line| !line.starts_with("```"))).join("\n");
    if is_bracketed(&text) {
        require!(!is_malformed, "it is not UTF-8; save the file as UTF-8");
        let Some(names) = from_json(&text) else {
            refuse!(
                "it is no JSON list of names, nor an object that numbers them without gaps; write \
                 one name on each line"
            );
        };
        return counted(names, counts);
    }
    let mut rows = Table::new(Cursor::new(file))?.rows()?.collect::<Result<Vec<_>, _>>()?;
    rows.retain(|row| !row.is_blank());

    let readings: Vec<_> = from_table(&rows).into_iter().chain(from_numbered(&rows)?).collect();
    let fitting = readings.iter().find(|(_, names)| counts.contains(&names.len()));
    // A list of numbered names is not read again as plain lines, of which one is its header.
    let (titles, names) = match fitting.or(readings.first().filter(|(_, names)| names.len() > 1)) {
        Some(reading) => reading.clone(),
        None => from_plain(&rows, counts, notify)?,
    };
    let names = counted(names, counts)?;
    rows[titles..].iter().try_for_each(Row::require_unicode)?;
    if titles > 0 {
        notify(&format!("the names start on line {}", rows[titles].line()));
    }
    Ok(names)
}

/// How many rows are titles, and the names in the rest.
type Reading = (usize, Vec<String>);

fn counted(names: Vec<String>, counts: &[usize]) -> Result<Vec<String>, FileError> {
    require!(
        counts.contains(&names.len()),
        "it has {} names, and the model's outputs allow for {counts:?} classes; give one name for \
         each class",
        names.len()
    );
    Ok(names)
}

/// The name that has a line to itself, after which a spreadsheet may have put empty cells.
fn name_in(row: &Row) -> String {
    clean(row.text().trim_end_matches(SEPARATORS))
}

fn clean(name: &str) -> String {
    let name = name.trim();
    let unquoted = name.strip_prefix('"').and_then(|name| name.strip_suffix('"'));
    let name = unquoted.map_or(name.to_owned(), |name| name.replace("\"\"", "\""));
    name.replace(char::is_control, " ").trim().into()
}

fn whole_number(cell: &str) -> Option<usize> {
    let cell = cell.trim_matches('"');
    cell.strip_suffix(".0").or(cell.strip_suffix(",0")).unwrap_or(cell).parse().ok()
}

/// The names in the order of their numbers, if those count from 0 or from 1.
fn in_order<'a>(entries: impl Iterator<Item = Option<(usize, &'a str)>>) -> Option<Vec<String>> {
    let mut entries: Vec<_> = entries.collect::<Option<_>>()?;
    entries.sort_by_key(|&(number, _)| number);
    let first = entries.first()?.0.min(1);
    let names = (first..).zip(entries).map(|(due, (number, name))| {
        Some(clean(name)).filter(|name| number == due && !name.is_empty())
    });
    names.collect()
}

/// Whether the text has a list or a dictionary, in any language. Names such as `[PAD]` are neither.
fn is_bracketed(text: &str) -> bool {
    let opens_string = |rest: &str| rest.trim_start().starts_with(['"', '\'']);
    text.trim_start().starts_with('{') || text.split(['[', '{']).skip(1).any(opens_string)
}

/// A list of names, or an object from numbers to names or from names to numbers.
fn from_json(text: &str) -> Option<Vec<String>> {
    if let Ok(names) = serde_json::from_str::<Vec<String>>(text) {
        return Some(names.iter().map(|name| clean(name)).collect());
    }
    let entries: BTreeMap<String, Value> = serde_json::from_str(text).ok()?;
    in_order(entries.iter().map(|(key, value)| match value {
        Value::Number(number) => Some((number.as_u64()?.try_into().ok()?, key.as_str())),
        // ImageNet's index has an identifier before each name.
        Value::Array(names) => Some((key.parse().ok()?, names.last()?.as_str()?)),
        name => Some((key.parse().ok()?, name.as_str()?)),
    }))
}

/// Rows of equal length, with the classes' numbers in one column. The names are in the column that
/// is headed so, or else in the first other one.
fn from_table(rows: &[Row]) -> Option<Reading> {
    let last = rows.last().filter(|row| row.text().contains(&SEPARATORS[..4]))?;
    let width = last.width();
    (0..width).find_map(|numbers| {
        let number = |row: &Row| whole_number(row.cell(numbers));
        let titles = rows.iter().position(|row| row.width() == width && number(row).is_some())?;
        let others = || (0..width).filter(|&column| column != numbers);
        let headed = |word: &str| {
            let header = rows[..titles].last().filter(|header| header.width() == width)?;
            others().find(|&column| header.cell(column).to_lowercase().contains(word))
        };
        let names = headed("name").or_else(|| headed("label")).or(others().next())?;
        let entries = rows[titles..].iter().map(|row| {
            number(row).filter(|_| row.width() == width).map(|number| (number, row.cell(names)))
        });
        // A name that holds the separator makes a row of data wider, and that is no title.
        let has_data_above = rows[..titles].iter().any(|row| number(row).is_some());
        in_order(entries).filter(|_| !has_data_above).map(|names| (titles, names))
    })
}

/// Lines that each start with their number, or each end with it, after any titles.
fn from_numbered(rows: &[Row]) -> Result<Option<Reading>, FileError> {
    let splits = |c: char| c.is_whitespace() || SEPARATORS.contains(&c);
    for number_comes_first in [true, false] {
        let entries = rows.iter().map(|row| {
            let text = row.text().trim_end_matches(SEPARATORS);
            let (number, name) = match number_comes_first {
                true => text.split_once(splits)?,
                false => text.rsplit_once(splits).map(|(name, number)| (number, name))?,
            };
            let number = whole_number(number.trim_end_matches(['.', ')']))?;
            Some((number, name.trim_start_matches(SEPARATORS).trim()))
        });
        let titles = entries.clone().take_while(Option::is_none).count();
        let Some(names) = in_order(entries.clone().skip(titles)) else { continue };
        let numbers: Vec<_> = entries.flatten().map(|(number, _)| number).collect();
        // `1 finger` and `digit 0` are whole names, which their lines put in the same order.
        if numbers.contains(&0) && BTreeSet::from_iter(&names).len() > 1 {
            return Ok(Some((titles, names)));
        }
        require!(
            titles > 0 || numbers.is_sorted(),
            "its lines have numbers that are out of order, and those may be a part of the names; \
             sort the lines, or write NUMBER,NAME on each"
        );
    }
    Ok(None)
}

/// One name on each line or all on one. Lines above them must be unmistakable titles.
fn from_plain(rows: &[Row], counts: &[usize], notify: &dyn Fn(&str)) -> Result<Reading, FileError> {
    let is_header = |row: &Row| {
        let text = name_in(row).to_lowercase();
        text.split([' ', '_']).all(|word| HEADER_WORDS.contains(&word))
    };
    let stands_apart = |pair: &[Row]| pair[1].line() > pair[0].line() + 1;
    // Titles may end with an empty line, unless the names have such lines between them too.
    let paragraph = rows.windows(2).position(stands_apart).map_or(0, |last| last + 1);
    let paragraph = if rows[paragraph..].windows(2).any(stands_apart) { 0 } else { paragraph };
    let is_marked = |row: &Row| row.text().starts_with('#') || row.text().ends_with(':');
    let is_title = |index: usize| {
        (index < paragraph && paragraph <= 3) || is_marked(&rows[index]) || is_header(&rows[index])
    };

    let most_titles = (0..rows.len()).take_while(|&index| is_title(index)).count();
    for titles in 0..=most_titles {
        let names: Vec<_> = match &rows[titles..] {
            [row] if !counts.contains(&1) => row.cells().map(clean).collect(),
            rows => rows.iter().map(name_in).collect(),
        };
        if counts.contains(&names.len()) && !names.contains(&String::new()) {
            if let Some(row) = rows.get(titles).filter(|row| is_marked(row) || is_header(row)) {
                notify(&format!(
                    "warning: {:?} on line {} is taken for a class",
                    row.text(),
                    row.line()
                ));
            }
            return Ok((titles, names));
        }
    }
    if let Some(first) = rows.first().filter(|_| counts.contains(&(rows.len() - 1))) {
        refuse!(
            "it has one name too many; remove {:?} on line {} if it is a title or a background class",
            first.text(),
            first.line()
        );
    }
    let names = counted(rows.iter().map(name_in).collect(), counts)?;
    Ok((0, names))
}

#[cfg(test)]
mod tests {
    fn parse(text: impl AsRef<[u8]>, count: usize) -> Result<Vec<String>, String> {
        super::parse(text.as_ref(), &[count], &|_| ()).map_err(|error| error.to_string())
    }

    #[test]
    fn brackets_never_become_names() {
        for text in [
            "['a', 'b', 'c']",
            "{'c': 2, 'a': 0, 'b': 1}",
            "{\n\"a\": 0\n}",
            "[\n\"a\"\n]",
            "names = ['a', 'b', 'c']",
        ] {
            assert!(parse(text, 3).is_err(), "{text}");
        }
        assert_eq!(parse("[PAD]\na\n[UNK]", 3).unwrap(), ["[PAD]", "a", "[UNK]"]);
    }

    #[test]
    fn lists_read_alike_however_they_are_saved() {
        for text in [
            "cat\ntabby, grey\n3 dogs\n",
            "Labels\r\n\r\ncat\r\n\"tabby, grey\"\r\n\r\n3 dogs",
            "My pets\n\ncat;\rtabby, grey;\r3 dogs;\r;\r",
            "# pets\nclass_name\ncat\ntabby, grey\n3 dogs\n",
            "id;animal\n0;cat\n1;tabby, grey\n2;3 dogs\n",
            "0 cat\n1 tabby, grey\n2 3 dogs\n",
            "2: 3 dogs\n0: cat\n1: tabby, grey\n",
            "3 dogs 2\ncat 0\ntabby, grey 1\n",
            "1;cat\n2;tabby, grey\n3;3 dogs\n",
            "0,cat\n1,tabby, grey\n2,3 dogs\n",
            "mid,index,display_name\n/m/2,2.0,3 dogs\n/m/0,0.0,cat\n/m/1,1.0,\"tabby, grey\"\n",
            "```\ncat\t0\tseen\ntabby, grey\t1\tseen\n3 dogs\t2\tseen\n```\n",
            "cat,\"tabby, grey\",3 dogs",
            r#"["cat", "tabby, grey", "3 dogs"]"#,
            "```json\n[\"cat\", \"tabby, grey\", \"3 dogs\"]\n```",
            r#"{"2": "3 dogs", "0": "cat", "1": "tabby, grey"}"#,
            r#"{"3 dogs": 2, "cat": 0, "tabby, grey": 1}"#,
            r#"{"0": ["n7", "cat"], "1": ["n8", "tabby, grey"], "2": ["n9", "3 dogs"]}"#,
        ] {
            assert_eq!(parse(text, 3).unwrap(), ["cat", "tabby, grey", "3 dogs"], "{text:?}");
        }
    }

    #[test]
    fn numbers_may_be_a_part_of_the_names() {
        for text in
            ["0\n1\n2", "1 hand\n2 hands\n3 hands", "digit 0\ndigit 1\ndigit 2", "a\nb\nc 0"]
        {
            assert_eq!(parse(text, 3).unwrap(), Vec::from_iter(text.lines()));
        }
    }

    #[test]
    fn no_name_is_dropped_or_moved_on_a_guess() {
        for (text, cause) in [
            (&b"class_0\nclass_1\nclass_2\nclass_3\nclass_4\n"[..], "it has 5 names"),
            (b"name tag\ncat\ndog\nbird\n", "remove \"name tag\" on line 1"),
            (b"a\n\nb\n\nc\n\nd\n", "one name too many"),
            (b"id,name\n0,cat\n1,dog\n", "it has 2 names"),
            (b"cat 3\ndog 1\nbird 2\n", "out of order"),
            (b"cat\nK\xE4fer\ndog\n", "line 2 is not UTF-8"),
            (b"[\"cat\", \"K\xE4fer\", \"dog\"]", "it is not UTF-8"),
            (b"", "it has 0 names"),
        ] {
            let refusal = parse(text, 3).unwrap_err();
            assert!(refusal.contains(cause), "{}: {refusal}", text.escape_ascii());
        }
        assert_eq!(parse(b"Nr;Gr\xF6\xDFe\n0;a\n1;b\n", 2).unwrap(), ["a", "b"]);
    }
}
