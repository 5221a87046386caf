//! Loops that apply a function to each element, and the broadcasting around them.

use bytemuck::Pod;

use super::walk::{self, Axis};
use crate::{Fault, Unaligned};

/// Bytes of an operand that are staged on the stack at a time.
const BLOCK: usize = if usize::BITS < 64 { 32 } else { 1024 };

/// An input of an element-wise operator.
#[derive(Clone, Copy, Debug)]
pub struct Operand<'a> {
    /// `None` for one that lies in the output.
    pub bytes: Option<&'a [u8]>,
    /// The bytes of an element.
    pub width: usize,
}

/// Computes a run of outputs from runs of as many inputs.
pub type Line<'a, const K: usize> = &'a dyn Fn([&[u8]; K], &mut [u8]) -> Result<(), Fault>;

/// The elements that `bytes` hold.
#[inline(always)]
pub fn values<T: Pod>(bytes: &[u8]) -> impl Iterator<Item = T> {
    Unaligned::<T>::slice(bytes).iter().map(Unaligned::get)
}

/// `output[i] = function(input[i])`
#[inline(always)]
pub fn map<A: Pod, R: Pod>(
    input: &[u8],
    output: &mut [u8],
    function: impl Fn(A) -> R,
) -> Result<(), Fault> {
    let output = Unaligned::<R>::slice_mut(output);
    let input = walk::part(Unaligned::<A>::slice(input), 0, output.len())?;
    output.iter_mut().zip(input).for_each(|(y, x)| y.set(function(x.get())));
    Ok(())
}

/// `output[i] = function(left[i], right[i])`
#[inline(always)]
pub fn zip<A: Pod, B: Pod, R: Pod>(
    [left, right]: [&[u8]; 2],
    output: &mut [u8],
    function: impl Fn(A, B) -> R,
) -> Result<(), Fault> {
    let output = Unaligned::<R>::slice_mut(output);
    let left = walk::part(Unaligned::<A>::slice(left), 0, output.len())?;
    let right = walk::part(Unaligned::<B>::slice(right), 0, output.len())?;
    let pairs = left.iter().zip(right);
    output.iter_mut().zip(pairs).for_each(|(y, (a, b))| y.set(function(a.get(), b.get())));
    Ok(())
}

/// Takes each element, of `width` bytes, from `yes` or from `no`.
pub fn select([flags, yes, no]: [&[u8]; 3], output: &mut [u8], width: usize) -> Result<(), Fault> {
    for (index, (flag, to)) in walk::lines((flags, 1), (output, width))?.enumerate() {
        walk::assign(walk::nth(if flag == [0] { no } else { yes }, index, width)?, to)?;
    }
    Ok(())
}

/// Fills `output` with copies of `element`.
#[inline]
pub fn fill(element: &[u8], output: &mut [u8]) {
    fn with<const N: usize>(element: [u8; N], output: &mut [u8]) {
        output.as_chunks_mut().0.fill(element);
    }
    match *element {
        [a] => output.fill(a),
        [a, b] => with([a, b], output),
        [a, b, c, d] => with([a, b, c, d], output),
        _ => output.iter_mut().zip(element.iter().cycle()).for_each(|(to, from)| *to = *from),
    }
}

/// Fills `output`, whose elements have `width` bytes, by calling `line` along the innermost axis.
///
/// Strides count elements, and are 0 or 1 on the innermost axis. An operand that stands still
/// there, or lies in the output, is staged in blocks, so that `line` needs only one loop.
pub fn broadcast<const K: usize>(
    axes: &[Axis<K>],
    operands: [Operand<'_>; K],
    (output, width): (&mut [u8], usize),
    line: Line<'_, K>,
) -> Result<(), Fault> {
    let (inner, outer) = walk::split(axes);
    let stands_still = inner.strides.map(|stride| stride == 0 && !axes.is_empty());
    let widest = operands.iter().fold(1, |widest, operand| operand.width.max(widest));
    if width == 0 || width > BLOCK || widest > BLOCK {
        return Err(Fault::Shape);
    }
    let line_len = if outer.is_empty() { output.len() / width } else { inner.len as usize };
    if usize::BITS == 64 && !outer.is_empty() && (1..=BLOCK / 4 / widest).contains(&line_len) {
        return short_lines(axes, operands, (output, width), BLOCK / widest / line_len, line);
    }
    let staged = stands_still.contains(&true) || operands.iter().any(|o| o.bytes.is_none());
    let run_len = if staged { line_len.min(BLOCK / widest) } else { line_len };

    let mut blocks = [[0; BLOCK]; K];
    let output_lines = output.chunks_mut(line_len.saturating_mul(width).max(width));
    for (output, starts) in output_lines.zip(walk::offsets(outer)) {
        let mut done = 0;
        for output in output.chunks_mut(run_len.saturating_mul(width).max(width)) {
            let count = output.len() / width;
            let mut runs = [&[][..]; K];
            for (k, block) in blocks.iter_mut().enumerate() {
                let (Operand { bytes, width }, start) = (operands[k], starts[k] as u32 as usize);
                let len = count.saturating_mul(width);
                runs[k] = match bytes {
                    Some(bytes) if !stands_still[k] => {
                        walk::part(bytes, start.saturating_add(done).saturating_mul(width), len)?
                    }
                    _ => {
                        let block = walk::part_mut(block, 0, len)?;
                        match bytes {
                            None => walk::assign(output, block)?,
                            Some(bytes) if done == 0 => {
                                fill(walk::nth(bytes, start, width)?, block)
                            }
                            Some(_) => {}
                        }
                        block
                    }
                };
            }
            line(runs, output)?;
            done += count;
        }
    }
    Ok(())
}

/// Stages `together` lines of every operand for each call, since a vector loop is slow to start.
fn short_lines<const K: usize>(
    axes: &[Axis<K>],
    operands: [Operand<'_>; K],
    (output, width): (&mut [u8], usize),
    together: usize,
    line: Line<'_, K>,
) -> Result<(), Fault> {
    let (Axis { len, strides }, outer) = walk::split(axes);
    let (mut blocks, mut offsets) = ([[0; BLOCK]; K], walk::offsets(outer));
    for output in output.chunks_mut(together * len as usize * width) {
        for (index, (own, starts)) in
            output.chunks(len as usize * width).zip(&mut offsets).enumerate()
        {
            for (k, block) in blocks.iter_mut().enumerate() {
                let (Operand { bytes, width }, start) = (operands[k], starts[k] as u32 as usize);
                let to = walk::part_mut(block, index * len as usize * width, len as usize * width)?;
                match bytes {
                    None => walk::assign(own, to)?,
                    Some(bytes) if strides[k] == 0 => fill(walk::nth(bytes, start, width)?, to),
                    Some(bytes) => walk::assign(walk::part(bytes, start * width, to.len())?, to)?,
                }
            }
        }
        let mut runs = [&[][..]; K];
        for (k, run) in runs.iter_mut().enumerate() {
            *run = walk::part(&blocks[k], 0, output.len() / width * operands[k].width)?;
        }
        line(runs, output)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn subtract(inputs: [&[u8]; 2], output: &mut [u8]) -> Result<(), Fault> {
        zip(inputs, output, u8::wrapping_sub)
    }

    fn bytes(bytes: Option<&[u8]>) -> Operand<'_> {
        Operand { bytes, width: 1 }
    }

    #[test]
    fn a_column_meets_a_row() {
        let axes = [Axis { len: 2, strides: [1, 0] }, Axis { len: 3, strides: [0, 1] }];
        let (operands, mut output) = ([bytes(Some(&[10, 20])), bytes(Some(&[1, 2, 3]))], [0; 6]);
        broadcast(&axes, operands, (&mut output, 1), &subtract).unwrap();
        assert_eq!(output, [9, 8, 7, 19, 18, 17]);
    }

    #[test]
    fn works_in_place_over_several_blocks() {
        let mut values: [u8; 2601] = core::array::from_fn(|i| i as u8);
        let axes = [Axis { len: 2601, strides: [1, 0] }];
        broadcast(&axes, [bytes(None), bytes(Some(&[3]))], (&mut values, 1), &subtract).unwrap();
        assert_eq!(values, core::array::from_fn(|i| (i as u8).wrapping_sub(3)));
    }

    #[test]
    fn a_short_operand_is_a_fault() {
        let operands = [bytes(Some(&[1, 2])), bytes(Some(&[1]))];
        assert_eq!(broadcast(&[], operands, (&mut [0; 2], 1), &subtract), Err(Fault::Shape));
    }
}
