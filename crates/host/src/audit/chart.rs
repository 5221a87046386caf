//! The frame of a chart in SVG: steps or sizes to the right, and bytes upwards.

use std::io::{self, Write};
use std::ops::Range;

use crate::markup::{count, escaped};

const LEFT: f64 = 84.0;
const WIDTH: f64 = 900.0;
const TOP: f64 = 22.0;

pub(super) struct Chart<'a> {
    out: &'a mut dyn Write,
    columns: f64,
    bytes: f64,
    height: f64,
}

/// Round numbers from 0 up to `most`: about `wanted` of them.
pub(super) fn ticks(most: u64, wanted: u64) -> impl Iterator<Item = u64> {
    let strides = (0..19).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)));
    let stride = { strides }.find(|&stride| most / stride < wanted).unwrap_or(u64::MAX);
    (0..=most / stride).map(move |index| index * stride)
}

impl<'a> Chart<'a> {
    pub(super) fn start(
        out: &'a mut dyn Write,
        columns: usize,
        bytes: u64,
        height: f64,
    ) -> io::Result<Self> {
        writeln!(out, r#"<svg viewBox="0 0 1000 {}" role="img">"#, TOP + height + 24.0)?;
        Ok(Self { out, columns: columns.max(1) as f64, bytes: bytes.max(1) as f64, height })
    }

    fn x(&self, column: f64) -> f64 {
        LEFT + WIDTH * column / self.columns
    }

    fn y(&self, bytes: u64) -> f64 {
        TOP + self.height * (1.0 - bytes as f64 / self.bytes)
    }

    /// Draws the scale of bytes, and labels for some columns.
    pub(super) fn axes(&mut self, labels: impl Iterator<Item = (usize, String)>) -> io::Result<()> {
        for bytes in ticks(self.bytes as u64, 6) {
            let (y, right, end) = (self.y(bytes), LEFT + WIDTH, LEFT - 8.0);
            writeln!(
                self.out,
                r#"<path class="grid" d="M{LEFT} {y:.1}H{right}"/><text x="{end}" y="{y:.1}" dy="4" text-anchor="end">{}</text>"#,
                count(bytes)
            )?;
        }
        for (column, label) in labels {
            let (x, y) = (self.x(column as f64 + 0.5), TOP + self.height + 17.0);
            writeln!(
                self.out,
                r#"<text x="{x:.1}" y="{y}" text-anchor="middle">{}</text>"#,
                escaped(&label)
            )?;
        }
        Ok(())
    }

    /// A rectangle that shows `title` on hover.
    pub(super) fn block(
        &mut self,
        class: &str,
        columns: Range<usize>,
        bytes: Range<u64>,
        title: &str,
    ) -> io::Result<()> {
        let (x, y) = (self.x(columns.start as f64), self.y(bytes.end));
        let (width, height) = (self.x(columns.end as f64) - x, (self.y(bytes.start) - y).max(0.8));
        writeln!(
            self.out,
            r#"<rect class="{class}" x="{x:.1}" y="{y:.1}" width="{width:.2}" height="{height:.1}"><title>{}</title></rect>"#,
            escaped(title)
        )
    }

    pub(super) fn mark(&mut self, column: usize, label: &str) -> io::Result<()> {
        let (x, bottom) = (self.x(column as f64 + 0.5), TOP + self.height);
        let anchor = if x < LEFT + WIDTH / 2.0 { "start" } else { "end" };
        writeln!(
            self.out,
            r#"<path class="peak" d="M{x:.1} 16V{bottom}"/><text class="peak" x="{x:.1}" y="12" text-anchor="{anchor}">{}</text>"#,
            escaped(label)
        )
    }

    /// A line through one value for each column.
    pub(super) fn curve(&mut self, values: &[u64]) -> io::Result<()> {
        let points: Vec<_> = (0..)
            .zip(values)
            .map(|(column, &bytes)| (self.x(f64::from(column) + 0.5), self.y(bytes), bytes))
            .collect();
        let path: Vec<_> = points.iter().map(|(x, y, _)| format!("{x:.1},{y:.1}")).collect();
        writeln!(self.out, r#"<polyline class="curve" points="{}"/>"#, path.join(" "))?;
        points.into_iter().try_for_each(|(x, y, bytes)| {
            writeln!(self.out, r#"<circle class="tensor" cx="{x:.1}" cy="{y:.1}" r="4"/><text x="{x:.1}" y="{y:.1}" dx="6" dy="-8">{}</text>"#, count(bytes))
        })
    }

    pub(super) fn finish(self) -> io::Result<()> {
        writeln!(self.out, "</svg>")
    }
}
