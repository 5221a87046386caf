//! A walk over the band of a depthwise layer, in strips of pixels that have the same taps.
//!
//! Rows that have the same taps and lie back to back are walked together, a rectangle at a time:
//! from one pixel of it to the next, every tap moves by the same distance. Strips run along its longer
//! side, since starting one costs as much as a few pixels.

use core::{mem::MaybeUninit, ops::Range, ptr};

use super::Core;
use super::operands::{Strip, Tap};
use super::scaling::{self, Copied};
use super::window::{RowFinder, alike, source};
use crate::{ConvJob, ConvSpec, Fault, RowsMut};

/// The channels that the loop for floats takes at once.
pub(super) const FLOAT_LANES: usize = 8;

/// One side of a rectangle of pixels: their number, and the bytes from each to the next.
#[derive(Clone, Copy, Default)]
struct Side {
    count: usize,
    input_step: usize,
    output_step: usize,
}

/// If the job has passed its check, each strip is as its type says.
pub(super) struct Strips<'a, 'job> {
    strip: Strip<'a>,
    spec: &'a ConvSpec,
    weights: *const u8,
    finder: RowFinder<'a>,
    output: &'a mut RowsMut<'job>,
    list: &'a mut [MaybeUninit<Tap>],
    /// The output rows that are walked together.
    rows: Range<usize>,
    /// From this strip of the rectangle to those that are left.
    onward: Side,
    /// For the first of those rows: its output, the input row of tap 0, and its taps.
    start: *mut u8,
    top: usize,
    taps_y: Range<usize>,
    /// The column after the rectangle.
    x: usize,
}

impl<'a, 'job> Strips<'a, 'job> {
    /// Starts a walk in `place`. `list` has room for every tap, and the values are `T`.
    #[inline(never)]
    pub(super) fn start<'p, C: Core, T>(
        place: &'p mut MaybeUninit<Self>,
        job: &'a mut ConvJob<'job>,
        list: &'a mut [MaybeUninit<Tap>],
        copies: &'a mut [Copied],
    ) -> Result<&'p mut Self, Fault> {
        let (spec, first) = (job.spec, job.output.range().start);
        let channels = spec.output_channels();
        let strip = Strip {
            scaling: MaybeUninit::uninit(),
            taps: ptr::dangling(),
            tap_count: 0,
            channels: [0, channels],
            offset: 0,
            input_step: 0,
            output: ptr::dangling_mut(),
            output_step: 0,
            pixels: 0,
        };
        let this = place.write(Self {
            strip,
            spec,
            weights: job.constants.weights.as_ptr(),
            finder: RowFinder::new(&job.input),
            output: &mut job.output,
            list,
            rows: first..first,
            onward: Side::default(),
            start: ptr::dangling_mut(),
            top: 0,
            taps_y: 0..1,
            x: spec.x.output(),
        });
        let (Strip { scaling, offset, .. }, arithmetic) = (&mut this.strip, &spec.arithmetic);
        if size_of::<T>() == size_of::<f32>() {
            scaling.write(scaling::for_floats(arithmetic, job.constants.bias));
            return Ok(this);
        }
        *offset = scaling::write::<C>(
            scaling,
            arithmetic,
            channels,
            &job.constants,
            job.derived,
            copies,
        )?;
        Ok(this)
    }

    #[inline(never)]
    pub(super) fn next<C: Core, T>(&mut self) -> Result<Option<&Strip<'a>>, Fault> {
        let (channels, is_float) =
            (self.spec.output_channels(), size_of::<T>() == size_of::<f32>());
        let (lanes, weight_bytes) =
            if is_float { (FLOAT_LANES, size_of::<f32>()) } else { (C::PROFILE.lanes, 1) };
        if channels % lanes != 0 {
            // Channels that are left over take lanes that overlap those before them.
            let [first, end] = self.strip.channels;
            self.strip.channels = if end < channels {
                [channels - lanes, channels]
            } else {
                [0, channels - channels % lanes]
            };
            // SAFETY: `start` has written it.
            unsafe { self.strip.scaling.assume_init_mut() }
                .skip(self.strip.channels[0].wrapping_sub(first));
            if end < channels {
                return Ok(Some(&self.strip));
            }
        }
        if self.onward.count > 0 {
            self.move_on();
        } else if self.x < self.spec.x.output() || self.next_rows()? {
            self.next_rectangle(channels * weight_bytes, channels * size_of::<T>())?;
        } else {
            return Ok(None);
        }
        self.strip.taps = self.list.as_ptr().cast();
        Ok(Some(&self.strip))
    }

    /// Moves the strip sideways by one pixel.
    #[inline(always)]
    fn move_on(&mut self) {
        let step = self.onward.input_step;
        for tap in self.list.iter_mut().take(self.strip.tap_count) {
            // SAFETY: `next_rectangle` has listed so many.
            let tap = unsafe { tap.assume_init_mut() };
            tap.input = tap.input.wrapping_add(step);
        }
        self.strip.output = self.strip.output.wrapping_add(self.onward.output_step);
        self.onward.count -= 1;
    }

    /// Finds the next rows to walk together, if there are any.
    #[inline(always)]
    fn next_rows(&mut self) -> Result<bool, Fault> {
        let (axis, row, end) = (&self.spec.y, self.rows.end, self.output.range().end);
        if row >= end {
            return Ok(false);
        }
        let ((image, y), (output, together)) = (axis.locate(row), self.output.run(row..end)?);
        let (taps_y, mut count) = alike(axis, y, axis.output().min(y + together));
        (self.start, self.top) = (output.as_mut_ptr(), image.wrapping_add(axis.origin(y)));
        if count > 1 {
            self.finder.find(self.top)?;
            let spare = self.finder.following(self.top).saturating_sub(axis.span());
            count = count.min(spare / axis.stride().max(1) + 1);
        }
        (self.rows, self.taps_y, self.x) = (row..row + count, taps_y, 0);
        Ok(true)
    }

    /// Lists the taps of the first strip of the next rectangle. The sizes are those of the weights of
    /// a tap, and of a pixel.
    #[inline(always)]
    fn next_rectangle(&mut self, tap_bytes: usize, pixel: usize) -> Result<(), Fault> {
        let (ConvSpec { y: rows, x: across, .. }, strip) = (self.spec, &mut self.strip);
        let (taps_x, count) = alike(across, self.x, across.output());
        let start = source(across, self.x, taps_x.start).wrapping_mul(pixel);
        let (taps, spacing) = (taps_x.end - taps_x.start, across.dilation().wrapping_mul(pixel));
        let width =
            Side { count, input_step: across.stride().wrapping_mul(pixel), output_step: pixel };
        let height = Side {
            count: self.rows.end - self.rows.start,
            input_step: rows.stride().wrapping_mul(self.finder.row_bytes()),
            output_step: self.output.row_bytes(),
        };
        let (long, short) = if height.count > count { (height, width) } else { (width, height) };
        Side {
            count: strip.pixels,
            input_step: strip.input_step,
            output_step: strip.output_step,
        } = long;
        strip.tap_count = taps * (self.taps_y.end - self.taps_y.start);
        strip.output = self.start.wrapping_add(self.x * pixel);
        (self.x, self.onward) = (self.x + count, Side { count: short.count - 1, ..short });
        let mut free = &mut *self.list;
        for tap_y in self.taps_y.clone() {
            let row = self.top.wrapping_add(tap_y.wrapping_mul(rows.dilation()));
            let mut input = self.finder.find(row)?.as_ptr().wrapping_add(start);
            let mut weights =
                self.weights.wrapping_add((tap_y * across.filter() + taps_x.start) * tap_bytes);
            for tap in free.split_off_mut(..taps).ok_or(Fault::Shape)? {
                tap.write(Tap { input, weights });
                (input, weights) = (input.wrapping_add(spacing), weights.wrapping_add(tap_bytes));
            }
        }
        Ok(())
    }
}
