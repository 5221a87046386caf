//! The Fourier transform of real samples, and its inverse. A spectrum's real and imaginary parts
//! alternate along the last axis.

use core::marker::PhantomData;

use arenite_audio::stages::{Complex, Direction, Fft, Sample};
use arenite_kernels::ops::{elementwise, walk};
use arenite_kernels::{Backend, Fault};
use arenite_model::TensorType::{Float32, Int16, Int32};
use bytemuck::{Pod, Zeroable};

use super::operands::{POSITIVE, lines, option, require_elements, typed};
use crate::compile::{Lowered, Lowering, MISMATCH};
use crate::kernel::{Allowance, Band, Inputs, Kernel, KernelNeeds};
use crate::operators::declare::{Memory, kernels};
use crate::problem::Refusal;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Transform {
    len: u32,
    /// The elements in a line of the input. Samples that are fewer than `len` are padded with zeros.
    input_len: u32,
    is_inverse: u8,
}

impl Transform {
    fn plan(&self) -> Result<Fft, Fault> {
        Fft::new(self.len as usize).ok_or(Fault::Shape)
    }
}

/// A complex number at any address.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Stored<T>(T, T);

impl<T> From<Stored<T>> for Complex<T> {
    #[inline(always)]
    fn from(Stored(re, im): Stored<T>) -> Self {
        Self { re, im }
    }
}

/// The twiddle factors are derived, and the scratch holds one spectrum.
struct Twiddles<T>(PhantomData<T>);

impl<T: Sample + Pod> Memory<Transform> for Twiddles<T> {
    fn needs<B: Backend>(transform: &Transform, _: Allowance, _: &B) -> Result<KernelNeeds, u32> {
        let counts = transform.plan().map_or([0; 2], |fft| [fft.bins(), fft.twiddle_count()]);
        let [scratch, derived] = counts.map(|count| (count * size_of::<Stored<T>>()) as u32);
        Ok(KernelNeeds { scratch, derived, ..KernelNeeds::default() })
    }

    fn derive<B: Backend>(
        transform: &Transform,
        _: Inputs<'_>,
        derived: &mut [u8],
        _: &B,
    ) -> Result<(), Fault> {
        let fft = transform.plan()?;
        let direction =
            if transform.is_inverse == 0 { Direction::Forward } else { Direction::Inverse };
        let twiddles = cast_mut::<Stored<T>>(derived, fft.twiddle_count())?;
        for (index, twiddle) in twiddles.iter_mut().enumerate() {
            let (sin, cos) = libm::sincos(fft.angle(index, direction));
            *twiddle = Stored(T::from_unit(cos), T::from_unit(sin));
        }
        Ok(())
    }
}

kernels! {
    ForwardInt16 = 207, [Int16], |t: Transform, band| forward::<i16>(t, band), memory: Twiddles<i16>;
    ForwardInt32 = 208, [Int32], |t: Transform, band| forward::<i32>(t, band), memory: Twiddles<i32>;
    ForwardFloat = 209, [Float32], |t: Transform, band| forward::<f32>(t, band), memory: Twiddles<f32>;
    InverseInt16 = 210, [Int16], |t: Transform, band| inverse::<i16>(t, band), memory: Twiddles<i16>;
    InverseInt32 = 211, [Int32], |t: Transform, band| inverse::<i32>(t, band), memory: Twiddles<i32>;
    InverseFloat = 212, [Float32], |t: Transform, band| inverse::<f32>(t, band), memory: Twiddles<f32>;
}

/// The first `count` values in `bytes`.
fn cast<T: Pod>(bytes: &[u8], count: usize) -> Result<&[T], Fault> {
    bytemuck::try_cast_slice(walk::part(bytes, 0, count * size_of::<T>())?).or(Err(Fault::Shape))
}

fn cast_mut<T: Pod>(bytes: &mut [u8], count: usize) -> Result<&mut [T], Fault> {
    let bytes = walk::part_mut(bytes, 0, count * size_of::<T>())?;
    bytemuck::try_cast_slice_mut(bytes).or(Err(Fault::Shape))
}

/// Calls `compute` with each line of the input, the scratch and the twiddle factors, and copies the
/// first `pairs` of the scratch to the output.
#[inline(always)]
fn each_line<T: Pod>(
    transform: &Transform,
    fft: &Fft,
    pairs: usize,
    band: &mut Band<'_>,
    compute: impl Fn(&[u8], &mut [[T; 2]], &[Stored<T>]) -> Option<()>,
) -> Result<(), Fault> {
    let twiddles = cast(band.derived, fft.twiddle_count())?;
    let buffer = cast_mut(band.scratch, pairs)?;
    let input =
        (band.inputs.whole(0)?, (transform.input_len as usize).saturating_mul(size_of::<T>()));
    walk::lines(input, (band.output.row(0)?, size_of_val(buffer)))?.try_for_each(
        |(input, output)| {
            compute(input, buffer, twiddles).ok_or(Fault::Shape)?;
            walk::assign(bytemuck::must_cast_slice(buffer), output)
        },
    )
}

fn forward<T: Sample + Pod>(transform: &Transform, band: &mut Band<'_>) -> Result<(), Fault> {
    let fft = transform.plan()?;
    each_line::<T>(transform, &fft, fft.bins(), band, |input, buffer, twiddles| {
        let mut samples = elementwise::values::<T>(input);
        let mut next = || samples.next().unwrap_or_default();
        for position in fft.positions() {
            *buffer.get_mut(position)? = [next(), next()];
        }
        fft.forward(buffer, twiddles)
    })
}

fn inverse<T: Sample + Pod>(transform: &Transform, band: &mut Band<'_>) -> Result<(), Fault> {
    let fft = transform.plan()?;
    each_line::<T>(transform, &fft, fft.bins() - 1, band, |input, buffer, twiddles| {
        fft.inverse(cast::<Stored<T>>(input, fft.bins()).ok()?, buffer, twiddles)
    })
}

pub(crate) fn lower_forward(cx: &mut Lowering<'_>) -> Lowered {
    lower(cx, false, [ForwardInt16::ID, ForwardInt32::ID, ForwardFloat::ID])
}

pub(crate) fn lower_inverse(cx: &mut Lowering<'_>) -> Lowered {
    lower(cx, true, [InverseInt16::ID, InverseInt32::ID, InverseFloat::ID])
}

fn lower(cx: &mut Lowering<'_>, is_inverse: bool, [int16, int32, float]: [u8; 3]) -> Lowered {
    let element = cx.input(0)?.element();
    let ([input], [output]) = &typed(cx, [element], [element])?;
    let kernel = match element {
        Int16 => int16,
        Int32 => int32,
        Float32 => float,
        _ => return Err(input.wrong_type()),
    };
    let len = option(cx, "fft_length", POSITIVE)?;
    Refusal::form("its length must be even, from 4 to 65,536, with no prime factor above 5")
        .unless(Fft::new(len as usize).is_some())?;
    let (count, input_len) = lines(input)?;
    let (fits, output_len) =
        if is_inverse { (input_len == len + 2, len) } else { (input_len <= len, len + 2) };
    input.damaged(MISMATCH).unless(fits)?;
    require_elements(output, u64::from(count) * u64::from(output_len))?;

    let transform = Transform { len, input_len, is_inverse: is_inverse.into() };
    let work = u64::from(output.elements()) * u64::from(2 * len.ilog2());
    cx.step_of(kernel, &[bytemuck::bytes_of(&transform), &[]])
        .work(work)
        .whole(input)
        .writes(output)
}
