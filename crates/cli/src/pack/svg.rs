//! A picture of a layout: time runs to the right, and offsets upwards.

use std::io::{self, Write};

use arenite_host::markup::escaped;

use super::table::Table;

const WIDTH: f64 = 1200.0;
const HEIGHT: f64 = 700.0;
const LEFT_MARGIN: f64 = 140.0;
const MARGIN: f64 = 40.0;
const FONT_SIZE: f64 = 12.0;
const GLYPH_WIDTH: f64 = 0.6 * FONT_SIZE;
const TICKS: u8 = 4;

/// Each distinct time gets the same width, so that short lifetimes stay visible.
pub(super) fn draw(
    out: &mut impl Write,
    table: &Table,
    offsets: &[u64],
    height: u64,
    bound: u64,
) -> io::Result<()> {
    let last_step = table.times.len().saturating_sub(1);
    let x = |step: usize| LEFT_MARGIN + WIDTH * step as f64 / last_step.max(1) as f64;
    let y = |offset: u64| MARGIN + HEIGHT * (1.0 - offset as f64 / height.max(1) as f64);
    let (page_width, page_height) = (LEFT_MARGIN + WIDTH + MARGIN, HEIGHT + 2.0 * MARGIN);
    writeln!(
        out,
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {page_width} {page_height}' \
         font-family='monospace' font-size='{FONT_SIZE}'>\n\
         <rect width='100%' height='100%' fill='white'/>\n\
         <text x='{LEFT_MARGIN}' y='24'>{} buffers in {height} bytes. Time runs to the right. \
         The dashed line is the lower bound, {bound}.</text>",
        offsets.len(),
    )?;

    for (index, (buffer, &offset)) in table.buffers.iter().zip(offsets).enumerate() {
        let (left, top) = (x(buffer.start() as usize), y(offset + buffer.size()));
        let (wide, tall) = (x(buffer.end() as usize) - left, y(offset) - top);
        let (id, lifetime) = (table.id(index), &table.rows[index].lifetime);
        let (label, size, hue) = (escaped(id), buffer.size(), index * 137 % 360);
        writeln!(
            out,
            "<rect x='{left:.3}' y='{top:.3}' width='{wide:.3}' height='{tall:.3}' \
             fill='hsl({hue},60%,75%)'>\
             <title>{label}: {size} bytes at {offset}, live {lifetime:?}</title></rect>"
        )?;
        if tall >= FONT_SIZE && wide >= GLYPH_WIDTH * (id.chars().count() + 1) as f64 {
            let (x, y) = (left + wide / 2.0, top + tall / 2.0 + FONT_SIZE / 3.0);
            writeln!(out, "<text x='{x:.1}' y='{y:.1}' text-anchor='middle'>{label}</text>")?;
        }
    }

    let (line, right) = (y(bound), LEFT_MARGIN + WIDTH);
    writeln!(
        out,
        "<path d='M{LEFT_MARGIN} {line:.3}H{right}' stroke='black' stroke-dasharray='6'/>"
    )?;
    for tick in 0..=TICKS {
        let offset = (u128::from(height) * u128::from(tick) / u128::from(TICKS)) as u64;
        let (left, level) = (LEFT_MARGIN - 6.0, y(offset) + FONT_SIZE / 3.0);
        writeln!(out, "<text x='{left}' y='{level:.1}' text-anchor='end'>{offset}</text>")?;
        let step = last_step * usize::from(tick) / usize::from(TICKS);
        if let Some(time) = table.times.get(step) {
            let (x, y) = (x(step), page_height - MARGIN / 2.0);
            writeln!(out, "<text x='{x:.1}' y='{y}' text-anchor='middle'>{time}</text>")?;
        }
    }
    writeln!(out, "</svg>")
}
