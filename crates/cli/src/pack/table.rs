//! A CSV table of buffers, as people save it.

use std::collections::HashMap;
use std::io::Cursor;
use std::ops::Range;

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use arenite_host::table;
use arenite_plan::Buffer;
use csv::Writer;

use super::cell;

const REQUIRED: [&str; 4] = ["id", "lower", "upper", "size"];
const OPTIONAL: [&str; 2] = ["alignment", "offset"];

/// One buffer, as the file has it.
pub(super) struct Row {
    pub(super) line: usize,
    pub(super) lifetime: Range<i128>,
    cells: Vec<String>,
}

pub(super) struct Table {
    header: Header,
    pub(super) rows: Vec<Row>,
    /// One for each row. Their steps number the file's distinct times, which may be of any size.
    pub(super) buffers: Vec<Buffer>,
    /// The time of each step.
    pub(super) times: Vec<i128>,
}

/// The names of the columns, with the known ones in lower case.
struct Header(Vec<String>);

impl Header {
    fn new(cells: &[String]) -> Self {
        let known = |cell: &str| {
            REQUIRED.into_iter().chain(OPTIONAL).find(|name| name.eq_ignore_ascii_case(cell))
        };
        Self(cells.iter().map(|cell| known(cell).unwrap_or(cell).into()).collect())
    }

    fn column(&self, name: &str) -> Option<usize> {
        self.0.iter().position(|column| column == name)
    }

    fn missing(&self) -> Vec<&'static str> {
        REQUIRED.into_iter().filter(|name| self.column(name).is_none()).collect()
    }

    fn cell<'a>(&self, cells: &'a [String], name: &str) -> &'a str {
        self.column(name).and_then(|column| cells.get(column)).map_or("", String::as_str)
    }

    fn parse<T, E: Into<Error>>(
        &self,
        row: &Row,
        name: &str,
        parse: fn(&str) -> Result<T, E>,
    ) -> Result<T> {
        let text = self.cell(&row.cells, name);
        parse(text)
            .map_err(Into::into)
            .with_context(|| format!("line {}: {name} {text:?}", row.line))
    }
}

fn cells_of(row: &table::Row) -> Vec<String> {
    row.cells().map(|text| cell::unguarded(text).into()).collect()
}

/// Passes over rows up to the first that names every required column.
fn find_header(rows: &mut table::Rows<'_>) -> Result<(usize, Header)> {
    let mut closest = (REQUIRED.to_vec(), 0);
    for row in rows {
        let row = row?;
        let header = Header::new(&cells_of(&row));
        let missing = header.missing();
        if missing.is_empty() {
            // The names of other columns are written out again.
            row.require_unicode()?;
            return Ok((row.line(), header));
        } else if missing.len() < closest.0.len() {
            closest = (missing, row.line());
        }
        // A buffer has three numbers, and a title does not.
        if row.cells().filter(|cell| table::integer(cell).is_ok()).count() >= 3 {
            break;
        }
    }
    match closest {
        (_, 0) => {
            bail!("it has no header above its buffers; start it with the row id,lower,upper,size")
        }
        (missing, line) => bail!("line {line}: the header lacks {}; add it", missing.join(" and ")),
    }
}

impl Table {
    pub(super) fn read(bytes: &[u8]) -> Result<Self> {
        let mut file = table::Table::new(Cursor::new(bytes))?;
        let mut records = file.rows()?;
        let (header_line, header) = find_header(&mut records)?;
        for name in REQUIRED.into_iter().chain(OPTIONAL) {
            let count = header.0.iter().filter(|column| *column == name).count();
            ensure!(count <= 1, "line {header_line}: {count} columns are named {name}; keep one");
        }

        let (mut rows, mut shapes, mut lines) = (Vec::new(), Vec::new(), HashMap::new());
        let mut ends_with_summary = false;
        for record in records.filter(|record| !record.as_ref().is_ok_and(table::Row::is_blank)) {
            let record = record?;
            record.require_unicode()?;
            ends_with_summary = record.is_summary();
            let line = record.line();
            let mut row = Row { line, lifetime: 0..0, cells: cells_of(&record) };
            shapes.push(read_row(&header, &mut row)?);
            let id = header.cell(&row.cells, "id");
            ensure!(!id.is_empty(), "line {line}: the id is empty; name the buffer");
            if let Some(first) = lines.insert(id.to_owned(), line) {
                bail!("line {line}: the id {id:?} is also on line {first}; rename one");
            }
            rows.push(row);
        }

        if let (Some(last), [others @ .., (total, _)]) = (rows.last(), &shapes[..]) {
            let is_total = ends_with_summary
                && others.iter().map(|&(size, _)| u128::from(size)).sum::<u128>()
                    == u128::from(*total);
            ensure!(
                !is_total,
                "line {}: it is the total of the rows; remove or rename it",
                last.line
            );
        }

        let mut times: Vec<i128> =
            rows.iter().flat_map(|row| [row.lifetime.start, row.lifetime.end]).collect();
        times.sort_unstable();
        times.dedup();
        let step = |time| times.partition_point(|&other| other < time) as u32;
        let buffers = rows.iter().zip(shapes).map(|(row, (size, alignment))| {
            Buffer::new(size, step(row.lifetime.start)..step(row.lifetime.end))
                .with_alignment(alignment)
        });
        Ok(Self { buffers: buffers.collect(), header, rows, times })
    }

    pub(super) fn id(&self, index: usize) -> &str {
        self.header.cell(&self.rows[index].cells, "id")
    }

    /// The offsets in the file, unless it has none. It is an error if only some rows have one.
    pub(super) fn offsets(&self) -> Result<Option<Vec<u64>>> {
        if self.rows.iter().all(|row| self.header.cell(&row.cells, "offset").is_empty()) {
            return Ok(None);
        }
        let offsets = self.rows.iter().map(|row| self.header.parse(row, "offset", cell::bytes));
        let offsets = offsets.collect::<Result<_>>().map(Some);
        offsets.map_err(|error| anyhow!("{error:#} (--planner search replaces all offsets)"))
    }

    /// The same rows and columns, with commas, plain numbers and these offsets.
    pub(super) fn to_csv(&self, offsets: &[u64]) -> Result<Vec<u8>> {
        let mut names: Vec<&str> = self.header.0.iter().map(String::as_str).collect();
        if self.header.column("offset").is_none() {
            names.push("offset");
        }
        let mut writer = Writer::from_writer(Vec::new());
        writer.write_record(names.iter().map(|name| cell::guarded(name).into_owned()))?;
        for ((row, buffer), offset) in self.rows.iter().zip(&self.buffers).zip(offsets) {
            writer.write_record(names.iter().enumerate().map(|(column, &name)| match name {
                "lower" => row.lifetime.start.to_string(),
                "upper" => row.lifetime.end.to_string(),
                "size" => buffer.size().to_string(),
                "alignment" => buffer.alignment().to_string(),
                "offset" => offset.to_string(),
                _ => cell::guarded(row.cells.get(column).map_or("", String::as_str)).into_owned(),
            }))?;
        }
        Ok(writer.into_inner()?)
    }
}

/// Sets the row's lifetime, and returns its size and alignment.
fn read_row(header: &Header, row: &mut Row) -> Result<(u64, u32)> {
    let (line, columns) = (row.line, header.0.len());
    if let Some(extra) = row.cells.iter().skip(columns).find(|cell| !cell.is_empty()) {
        bail!("line {line}: {extra:?} is past the header's {columns} columns; name its column");
    }
    let lower = header.parse(row, "lower", table::integer)?;
    let upper = header.parse(row, "upper", table::integer)?;
    ensure!(lower <= upper, "line {line}: lower {lower} is after upper {upper}; swap them");
    row.lifetime = lower..upper;
    let alignment = header.parse(row, "alignment", |text| match text {
        "" => Ok(1),
        _ => u32::try_from(cell::bytes(text)?).ok().context("the limit is 4294967295"),
    })?;
    Ok((header.parse(row, "size", cell::bytes)?, alignment))
}
