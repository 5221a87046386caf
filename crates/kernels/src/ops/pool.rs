//! Pooling of every type, and global pooling row by row.

use bytemuck::Pod;

use crate::array::unroll;
use crate::fault::require;
use crate::{Clamp, Fault, PoolJob, Unaligned};

/// A way to reduce a window of `T` to one value.
pub trait Reduction<T> {
    /// The running result.
    type State: Pod;
    /// The state of an empty window.
    const START: Self::State;
    /// Takes in one value.
    fn step(state: Self::State, value: T) -> Self::State;
    /// The result for a window of `count` values, at least one.
    fn finish(state: Self::State, count: usize, clamp: Clamp) -> T;
}

/// The greatest value.
#[derive(Debug)]
pub struct Max;
/// The mean, with halves rounded away from zero.
#[derive(Debug)]
pub struct Average;
/// The root of the mean square.
#[derive(Debug)]
pub struct L2;

macro_rules! integer_reductions {
    ($($type:ty),*) => {$(
        impl Reduction<$type> for Max {
            type State = $type;
            const START: $type = <$type>::MIN;

            #[inline(always)]
            fn step(state: $type, value: $type) -> $type {
                state.max(value)
            }

            #[inline(always)]
            fn finish(state: $type, _: usize, clamp: Clamp) -> $type {
                state.max(clamp.min as $type).min(clamp.max as $type)
            }
        }

        impl Reduction<$type> for Average {
            type State = i32;
            const START: i32 = 0;

            #[inline(always)]
            fn step(state: i32, value: $type) -> i32 {
                state.wrapping_add(value.into())
            }

            #[inline(always)]
            fn finish(state: i32, count: usize, clamp: Clamp) -> $type {
                let count = (count as u32).max(1);
                let magnitude = (state.unsigned_abs().wrapping_add(count / 2) / count) as i32;
                clamp.integer(magnitude.wrapping_mul(state.signum()), 0) as $type
            }
        }
    )*};
}
integer_reductions!(i8, u8, i16);

macro_rules! float_reduction {
    ($name:ty, $start:expr, $step:expr, $finish:expr) => {
        impl Reduction<f32> for $name {
            type State = f32;
            const START: f32 = $start;

            #[inline(always)]
            fn step(state: f32, value: f32) -> f32 {
                $step(state, value)
            }

            #[inline(always)]
            fn finish(state: f32, count: usize, clamp: Clamp) -> f32 {
                clamp.float($finish(state, count as f32))
            }
        }
    };
}
float_reduction!(Max, f32::MIN, |max, x| if max < x { x } else { max }, |max, _| max);
float_reduction!(Average, 0.0, |sum, x| sum + x, |sum, count| sum / count);
float_reduction!(L2, 0.0, |sum, x| sum + x * x, |sum, count| libm::sqrtf(sum / count));

/// Computes a band.
///
/// # Errors
/// [`Fault::Shape`] if the rows do not match the layer.
pub fn pool<T: Pod, R: Reduction<T>>(job: PoolJob<'_>) -> Result<(), Fault> {
    const WIDE: usize = if crate::target::VECTORS { 16 } else { 4 };
    match job.spec.channels as usize {
        WIDE.. => pool_in_blocks::<T, R, WIDE>(job),
        _ => pool_in_blocks::<T, R, 1>(job),
    }
}

/// Pools `BLOCK` channels at a time. The last block overlaps the one before it.
#[inline(always)]
pub(crate) fn pool_in_blocks<T: Pod, R: Reduction<T>, const BLOCK: usize>(
    mut job: PoolJob<'_>,
) -> Result<(), Fault> {
    job.check(size_of::<T>())?;
    let (spec, channels) = (*job.spec, job.spec.channels as usize);
    let last_block = channels.checked_sub(BLOCK).ok_or(Fault::Shape)?;
    for row in job.output.range() {
        let (image, y) = spec.y.locate(row);
        let (top, taps_y) = (image.wrapping_add(spec.y.origin(y)), spec.y.taps(y));
        let pixels = Unaligned::<T>::slice_mut(job.output.row(row)?).chunks_exact_mut(channels);
        for (x, pixel) in pixels.enumerate() {
            let (left, taps_x) = (spec.x.origin(x), spec.x.taps(x));
            let count = (taps_y.len() * taps_x.len()).max(1);
            for first in (0..channels).step_by(BLOCK).map(|first| first.min(last_block)) {
                let mut states = [R::START; BLOCK];
                for tap_y in taps_y.clone() {
                    let input = Unaligned::<T>::slice(job.input.row(top.wrapping_add(tap_y))?);
                    for tap_x in taps_x.clone() {
                        let values = &input[left.wrapping_add(tap_x) * channels + first..][..BLOCK];
                        step_all::<T, R, BLOCK>(&mut states, values);
                    }
                }
                for (value, state) in pixel[first..][..BLOCK].iter_mut().zip(states) {
                    value.set(R::finish(state, count, spec.clamp));
                }
            }
        }
    }
    Ok(())
}

/// Takes one value into each state. Few are unrolled by hand, for firmware that is built for size.
#[inline(always)]
fn step_all<T: Pod, R: Reduction<T>, const BLOCK: usize>(
    states: &mut [R::State; BLOCK],
    values: &[Unaligned<T>],
) {
    if BLOCK <= 8 {
        unroll!(for c in 0..BLOCK => { states[c] = R::step(states[c], values[c].get()) });
    } else {
        states
            .iter_mut()
            .zip(values)
            .for_each(|(state, value)| *state = R::step(*state, value.get()));
    }
}

/// Takes whole pixels into a global pool, which has a state for each channel.
///
/// # Errors
/// [`Fault::Shape`] if `pixels` ends inside a pixel.
pub fn accumulate<T: Pod, R: Reduction<T>>(
    states: &mut [R::State],
    pixels: &[u8],
) -> Result<(), Fault> {
    require(!states.is_empty())?;
    let mut pixels = Unaligned::<T>::slice(pixels).chunks_exact(states.len());
    for pixel in &mut pixels {
        for (state, value) in states.iter_mut().zip(pixel) {
            *state = R::step(*state, value.get());
        }
    }
    require(pixels.remainder().is_empty())
}

/// Ends a global pool that took `count` pixels.
///
/// # Errors
/// [`Fault::Shape`] if `output` is not one pixel.
#[inline(never)]
pub fn finish<T: Pod, R: Reduction<T>>(
    states: &[R::State],
    count: usize,
    clamp: Clamp,
    output: &mut [u8],
) -> Result<(), Fault> {
    let output = Unaligned::<T>::slice_mut(output);
    require(states.len() == output.len())?;
    for (value, state) in output.iter_mut().zip(states) {
        value.set(R::finish(*state, count.max(1), clamp));
    }
    Ok(())
}
