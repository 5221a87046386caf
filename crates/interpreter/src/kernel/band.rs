//! What a kernel is handed.

use core::ops::Range;

use arenite_kernels::{Fault, FilterBlock, Ring, Rows, RowsMut};

use super::memory::{Memory, copy};
use crate::program::{Allowance, Operand, Region, Role, Window};

/// Some rows of one step, with every buffer that computing them needs.
pub(crate) struct Band<'a> {
    /// The rows to compute. A step's bands come in order, from row 0 to `last_row`.
    pub rows: Range<usize>,
    pub last_row: usize,
    /// Those rows; or, for a step that writes at the end, the whole output as row 0.
    pub output: RowsMut<'a>,
    pub inputs: Inputs<'a>,
    /// These start on 16-byte boundaries.
    pub scratch: &'a mut [u8],
    /// For a kernel that carries nothing, room to [`fetch`](Self::fetch) into, if there is any.
    pub carry: &'a mut [u8],
    pub states: [&'a mut [u8]; 2],
    /// What `derive` made, at any alignment.
    pub derived: &'a [u8],
    /// The table that the executor passes the output through afterwards, if there is one.
    pub(crate) lookup: &'a [u8],
    /// What `needs` was asked with.
    pub allowance: Allowance,
}

/// A step's inputs, numbered in the order in which lowering added them. None is aligned.
#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a> {
    pub(crate) memory: &'a Memory<'a>,
    /// They start with the inputs.
    pub(crate) operands: &'a [Operand],
    pub(crate) windows: &'a [Window],
    pub(crate) band: (u32, u32),
}

/// The bytes of an operand that hold some of its `total` rows, and how the rows lie in them.
#[inline]
pub(crate) fn locate(
    operand: &Operand,
    rows: Range<u32>,
    total: u32,
    row_bytes: u32,
) -> (Range<usize>, Ring) {
    let (whole, rows) = (operand.range(), rows.start as usize..rows.end as usize);
    let length = row_bytes as usize;
    if operand.bytes < total.wrapping_mul(row_bytes) {
        return (
            whole,
            Ring::wrapping(
                rows,
                length,
                operand.bytes.checked_div(row_bytes).unwrap_or(0) as usize,
            ),
        );
    }
    // Only these rows: the others may already belong to an output that overwrites them.
    let at = |row: usize| whole.start.wrapping_add(row.wrapping_mul(length));
    (at(rows.start)..at(rows.end), Ring::flat(rows, length))
}

impl<'a> Inputs<'a> {
    /// An input that was added with a window: the rows that this band reads.
    pub(crate) fn rows(&self, index: usize) -> Result<Rows<'a>, Fault> {
        let operand = self.operands.get(index).ok_or(Fault::Shape)?;
        let Some(window) = self.windows.get(usize::from(operand.link)) else {
            return Ok(Rows::whole(self.whole(index)?, 1));
        };
        let rows = window.reads(self.band.0..self.band.1);
        let (bytes, ring) = locate(operand, rows, window.rows, window.row_bytes);
        Rows::new(self.memory.read(operand.region, bytes)?, ring)
    }

    /// An input that was added without a window. An absent one is empty.
    pub(crate) fn whole(&self, index: usize) -> Result<&'a [u8], Fault> {
        self.bytes_of(self.operands.get(index).ok_or(Fault::Shape)?)
    }

    #[inline(always)]
    fn bytes_of(&self, operand: &Operand) -> Result<&'a [u8], Fault> {
        match operand.region {
            Region::MODEL if operand.bytes != 0 => {
                self.memory.model().get(operand.range()).ok_or(Fault::Shape)
            }
            region => self.memory.read(region, operand.range()),
        }
    }

    /// Three consecutive inputs that were added without a window.
    #[inline(never)]
    pub(crate) fn three_from(&self, first: usize) -> Result<[&'a [u8]; 3], Fault> {
        let Some([a, b, c, ..]) = self.operands.get(first..) else { return Err(Fault::Shape) };
        Ok([self.bytes_of(a)?, self.bytes_of(b)?, self.bytes_of(c)?])
    }

    /// Whether an input lies where the output does, so that only `each_run` can read it.
    #[inline]
    pub(crate) fn is_in_place(&self, index: usize) -> bool {
        self.operands.get(index).is_some_and(|operand| operand.role == Role::IN_PLACE)
    }
}

/// The stack that working in place takes.
const CHUNK: usize = if cfg!(target_os = "none") { 256 } else { 2048 };

impl Band<'_> {
    /// For a layer, whose second input is its weights. The first memory lies behind no cache.
    #[inline]
    pub(crate) fn filter_block(&self) -> FilterBlock {
        let is_staged =
            self.inputs.operands.get(1).is_some_and(|it| it.region == Region::memory(0));
        if is_staged { FilterBlock::WHOLE } else { self.allowance.block() }
    }

    /// Takes as many as it can off the `rows` that are left, and copies what they read of the first
    /// input to `room`. Returns that copy, and their output.
    #[inline(never)]
    pub(crate) fn fetch<'b>(
        inputs: &Inputs<'_>,
        output: &'b mut RowsMut<'_>,
        room: &'b mut [u8],
        rows: &mut Range<usize>,
    ) -> Result<(Rows<'b>, RowsMut<'b>), Fault> {
        let link = inputs.operands.first().map_or(Operand::ALL_ROWS, |input| input.link);
        let window = inputs.windows.get(usize::from(link)).ok_or(Fault::Shape)?;
        let most = rows.len().min(window.rows_within(room.len() as u32) as usize);
        let (to, count) = output.run(rows.start..rows.start + most)?;
        let part = rows.start..rows.start + count;
        let band = (part.start as u32, part.end as u32);
        let far = Inputs { band, ..*inputs }.rows(0)?;
        let (from, fetched) = far.run(far.range())?;
        let is_whole = count != 0 && fetched == far.range().len();
        let near = room.get_mut(..from.len()).filter(|_| is_whole).ok_or(Fault::Shape)?;
        copy(from, near)?;
        rows.start = part.end;
        Ok((Rows::band(near, far.range()), RowsMut::band(to, part)))
    }

    /// Calls `f` with matching stretches of the first `N` inputs and of the output, which together
    /// make up the band, and with the byte offset of each stretch in the whole output.
    ///
    /// The inputs must have the step's own rows. A stretch is whole rows, unless an input is in
    /// place; it then starts a multiple of 256 bytes after the start of some row.
    #[inline]
    pub(crate) fn each_run<const N: usize>(
        &mut self,
        mut f: impl FnMut([&[u8]; N], &mut [u8], usize) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        self.each_run_dyn(&mut f)
    }

    fn each_run_dyn<const N: usize>(&mut self, f: &mut Stretch<'_, N>) -> Result<(), Fault> {
        let mut views = [const { None }; N];
        for (index, view) in
            views.iter_mut().enumerate().filter(|(index, _)| !self.inputs.is_in_place(*index))
        {
            *view = Some(self.inputs.rows(index)?);
        }
        let mut rows = self.rows.clone();
        while !rows.is_empty() {
            let mut count = self.output.run(rows.clone())?.1;
            for view in views.iter().flatten() {
                count = view.run(rows.start..rows.start + count)?.1;
            }
            let run = rows.start..rows.start + count;
            let mut inputs = [None; N];
            for (input, view) in inputs.iter_mut().zip(&views) {
                *input = view
                    .as_ref()
                    .map(|view| view.run(run.clone()))
                    .transpose()?
                    .map(|(bytes, _)| bytes);
            }
            let offset = run.start.wrapping_mul(self.output.row_bytes());
            let output = self.output.run(run)?.0;
            if inputs.iter().all(Option::is_some) {
                f(inputs.map(Option::unwrap_or_default), output, offset)?;
            } else {
                in_place(inputs, output, offset, f)?;
            }
            rows.start += count;
        }
        Ok(())
    }
}

type Stretch<'f, const N: usize> =
    dyn FnMut([&[u8]; N], &mut [u8], usize) -> Result<(), Fault> + 'f;

/// Passes the output's old contents, a chunk at a time, for each input that is `None`.
#[inline(never)]
fn in_place<const N: usize>(
    inputs: [Option<&[u8]>; N],
    output: &mut [u8],
    offset: usize,
    f: &mut Stretch<'_, N>,
) -> Result<(), Fault> {
    let (mut saved, length) = ([0; CHUNK], output.len());
    for (index, output) in output.chunks_mut(CHUNK).enumerate() {
        let saved = saved.get_mut(..output.len()).unwrap_or_default();
        copy(output, saved)?;
        let start = index * CHUNK;
        let mut chunks = [&*saved; N];
        for (chunk, input) in chunks.iter_mut().zip(inputs) {
            if let Some(input) = input {
                // Its elements may be wider or narrower than the output's.
                let scaled = |at: usize| {
                    if input.len() == length {
                        at
                    } else {
                        (at as u64 * input.len() as u64 / length.max(1) as u64) as usize
                    }
                };
                *chunk =
                    input.get(scaled(start)..scaled(start + output.len())).ok_or(Fault::Shape)?;
            }
        }
        f(chunks, output, offset.wrapping_add(start))?;
    }
    Ok(())
}
