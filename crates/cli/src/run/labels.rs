//! Lists of class names.

use std::collections::BTreeMap;
use std::{fs, path::Path};

use anyhow::{Context, Result, anyhow, bail, ensure};
use arenite_host::table::{self, DELIMITERS};
use serde_json::Value;

const SEPARATORS: [char; 5] = [',', ';', '\t', '|', ':'];

/// Reads names for one of the `classes` counts: one on each line, with or without its number; all on
/// one line; a table with a column of numbers; or JSON.
pub(super) fn read(path: &Path, classes: &[usize]) -> Result<Vec<String>> {
    let text = fs::read(path).map_err(Into::into).and_then(|bytes| table::decode(&bytes));
    text.map_err(Into::into)
        .and_then(|text| parse(&text, classes))
        .with_context(|| format!("cannot use {} as labels", path.display()))
}

fn clean(name: &str) -> String {
    let name = name.trim_end_matches(SEPARATORS).trim();
    let unquoted = name.strip_prefix('"').and_then(|name| name.strip_suffix('"'));
    unquoted
        .map_or(name.to_owned(), |name| name.replace("\"\"", "\""))
        .replace(char::is_control, " ")
        .trim()
        .into()
}

fn whole_number(cell: &str) -> Option<usize> {
    let cell = cell.trim_matches('"');
    cell.strip_suffix(".0").unwrap_or(cell).parse().ok()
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

/// Whether the text is a list or a dictionary. Lines of names such as `[PAD]` are neither.
fn is_bracketed(text: &str) -> bool {
    let inside = |open, close| text.trim().strip_prefix(open)?.strip_suffix(close);
    inside('{', '}').is_some()
        || inside('[', ']').is_some_and(|list| list.trim_start().starts_with(['"', '\'', '{', '[']))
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
fn from_table(text: &str, delimiter: u8) -> Option<Vec<String>> {
    let rows: Vec<_> = table::records(text, delimiter).map(|(_, cells)| cells).collect();
    let width = rows.last()?.len();
    (0..width).find_map(|numbers| {
        let number = |row: &Vec<String>| whole_number(row.get(numbers)?);
        let (heading, rows) = rows.split_at(rows.iter().position(|row| number(row).is_some())?);
        let others = || (0..width).filter(|&column| column != numbers);
        let headed = |word: &str| {
            let header = heading.last().filter(|header| header.len() == width)?;
            others().find(|&column| header[column].to_lowercase().contains(word))
        };
        let names = headed("name").or_else(|| headed("label")).or(others().next())?;
        let entry =
            |row| Some((number(row)?, row.get(names).filter(|_| row.len() == width)?.as_str()));
        in_order(rows.iter().map(entry))
    })
}

/// Lines that each start with their number, after any titles. Without a 0, they may well be names,
/// such as `1 finger`.
fn from_numbered(lines: &[(usize, &str)]) -> Option<Vec<String>> {
    let entries = lines.iter().map(|(_, line)| {
        let (number, name) =
            line.split_once(|c: char| c.is_whitespace() || SEPARATORS.contains(&c))?;
        Some((whole_number(number)?, name.trim_start_matches(SEPARATORS).trim()))
    });
    in_order(entries.skip_while(|entry| !matches!(entry, Some((0, _)))))
}

fn parse(text: &str, classes: &[usize]) -> Result<Vec<String>> {
    if is_bracketed(text) {
        let names = from_json(text).context(
            "it is no JSON list of names, nor an object that numbers them without gaps; write one \
             name on each line",
        )?;
        ensure!(classes.contains(&names.len()), wrong_count(names.len(), classes));
        return Ok(names);
    }
    let lines: Vec<_> = table::lines(text).collect();
    let tables = DELIMITERS.into_iter().filter_map(|delimiter| from_table(text, delimiter));
    let structured: Vec<_> = tables.chain(from_numbered(&lines)).collect();
    if let Some(names) = structured.iter().find(|names| classes.contains(&names.len())) {
        return Ok(names.clone());
    }
    // A list of numbered names is not read again as plain lines, of which one is its header.
    let count = structured.first().map(Vec::len).filter(|&count| count > 1);
    count.map_or_else(|| from_plain(&lines, classes), |count| Err(wrong_count(count, classes)))
}

fn wrong_count(count: usize, classes: &[usize]) -> anyhow::Error {
    anyhow!(
        "it has {count} names, and the outputs' last axes have {classes:?}; give one for each class"
    )
}

/// One name on each line or all on one, after any lines that look like titles.
fn from_plain(lines: &[(usize, &str)], classes: &[usize]) -> Result<Vec<String>> {
    let is_title = |index: usize| {
        let text = lines[index].1.to_lowercase();
        let words = ["label", "class", "name", "categor", "sep="];
        let stands_apart = lines.get(index + 1).is_some_and(|next| next.0 > lines[index].0 + 1);
        text.starts_with('#')
            || text.ends_with(':')
            || stands_apart
            || words.iter().any(|word| text.contains(word))
    };
    for titles in (0..lines.len().min(5)).filter(|&titles| titles == 0 || is_title(titles - 1)) {
        let mut names: Vec<_> = lines[titles..].iter().map(|(_, line)| clean(line)).collect();
        if let [(_, line)] = lines[titles..]
            && !classes.contains(&1)
        {
            names = line.trim_end_matches(SEPARATORS).split(&SEPARATORS[..4]).map(clean).collect();
        }
        if classes.contains(&names.len()) {
            return Ok(names);
        }
    }
    match lines.first() {
        Some((line, first)) if classes.contains(&(lines.len() - 1)) => {
            bail!(
                "it has one name too many; remove {first:?} on line {line} if it is a title or a background class"
            )
        }
        _ => Err(wrong_count(lines.len(), classes)),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn brackets_never_become_names() {
        for text in ["['a', 'b', 'c']", "{'c': 2, 'a': 0, 'b': 1}", "{\n\"a\": 0\n}", "[\n\"a\"\n]"]
        {
            assert!(super::parse(text, &[3]).is_err(), "{text}");
        }
        assert_eq!(super::parse("[PAD]\na\n[UNK]", &[3]).unwrap(), ["[PAD]", "a", "[UNK]"]);
    }

    #[test]
    fn lists_read_alike_however_they_are_saved() {
        for text in [
            "cat\ntabby, grey\n3 dogs\n",
            "Labels\r\n\r\ncat\r\n\"tabby, grey\"\r\n\r\n3 dogs",
            "My pets\n\ncat;\rtabby, grey;\r3 dogs;\r;\r",
            "id;animal\n0;cat\n1;tabby, grey\n2;3 dogs\n",
            "0 cat\n1 tabby, grey\n2 3 dogs\n",
            "1;cat\n2;tabby, grey\n3;3 dogs\n",
            "0,cat\n1,tabby, grey\n2,3 dogs\n",
            "mid,index,display_name\n/m/2,2.0,3 dogs\n/m/0,0.0,cat\n/m/1,1.0,\"tabby, grey\"\n",
            "```\ncat\t0\tseen\ntabby, grey\t1\tseen\n3 dogs\t2\tseen\n```\n",
            r#"["cat", "tabby, grey", "3 dogs"]"#,
            r#"{"2": "3 dogs", "0": "cat", "1": "tabby, grey"}"#,
            r#"{"3 dogs": 2, "cat": 0, "tabby, grey": 1}"#,
            r#"{"0": ["n7", "cat"], "1": ["n8", "tabby, grey"], "2": ["n9", "3 dogs"]}"#,
        ] {
            assert_eq!(
                super::parse(text, &[3]).unwrap(),
                ["cat", "tabby, grey", "3 dogs"],
                "{text:?}"
            );
        }
        assert_eq!(super::parse("0\n1\n2\n", &[3]).unwrap(), ["0", "1", "2"]);
        assert_eq!(super::parse("1 hand\n2 hands", &[2]).unwrap(), ["1 hand", "2 hands"]);
        let one_short = super::parse("id,name\n0,cat\n1,dog\n", &[3]).unwrap_err();
        assert!(one_short.to_string().starts_with("it has 2 names"));
        assert_eq!(super::parse("yes, no,maybe", &[3]).unwrap(), ["yes", "no", "maybe"]);
        assert!(
            super::parse("background\ncat\ndog\n", &[2])
                .unwrap_err()
                .to_string()
                .contains("\"background\" on line 1")
        );
    }
}
