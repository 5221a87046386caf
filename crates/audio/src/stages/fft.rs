//! The Fourier transform of real samples, in place.
//!
//! Pairs of samples are taken as complex points, which halves the work. They are laid out in
//! digit-reversed order, passes of butterflies join ever longer transforms, and a last pass
//! untangles the spectra of the even and the odd samples. Integers are divided in each pass, so both
//! directions scale them by `1 / len`.

use core::f64::consts::PI;

use super::butterflies;
use super::complex::{Complex, Sample};

/// The radices, from the last pass to the first.
const RADICES: [usize; 4] = [4, 2, 3, 5];
/// Enough for [`Fft::MAX_LEN`].
const MAX_PASSES: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Inverse,
}

/// The plan of a transform. Its methods answer `None` if a buffer is too short.
#[derive(Clone, Copy, Debug)]
pub struct Fft {
    /// Half the number of samples.
    points: usize,
    /// From the last pass to the first, and then zeros.
    radices: [u8; MAX_PASSES],
}

impl Fft {
    pub const MAX_LEN: usize = 1 << 16;

    /// `len` must be even, from 4 to [`MAX_LEN`](Self::MAX_LEN), with no prime factor above 5.
    pub const fn new(len: usize) -> Option<Self> {
        if len < 4 || len > Self::MAX_LEN || !len.is_multiple_of(2) {
            return None;
        }
        let mut plan = Self { points: len / 2, radices: [0; MAX_PASSES] };
        let (mut rest, mut choice, mut pass) = (plan.points, 0, 0);
        while choice < RADICES.len() && pass < MAX_PASSES {
            if rest.is_multiple_of(RADICES[choice]) {
                plan.radices[pass] = RADICES[choice] as u8;
                (rest, pass) = (rest / RADICES[choice], pass + 1);
            } else {
                choice += 1;
            }
        }
        if rest == 1 { Some(plan) } else { None }
    }

    /// The frequencies in a spectrum, from 0 to half the sample rate.
    pub const fn bins(&self) -> usize {
        self.points + 1
    }

    /// How many twiddle factors it reads: the passes' own, and then those for untangling.
    pub const fn twiddle_count(&self) -> usize {
        self.points + self.points / 2
    }

    /// The angle of a twiddle factor, which is `cos + i × sin` of it.
    pub const fn angle(&self, index: usize, direction: Direction) -> f64 {
        let points = self.points as f64;
        let angle = match index.checked_sub(self.points) {
            None => 2.0 * PI * index as f64 / points,
            Some(bin) => PI * ((bin + 1) as f64 / points + 0.5),
        };
        if matches!(direction, Direction::Forward) { -angle } else { angle }
    }

    /// Where each pair of samples must lie before the first pass, from the first pair on.
    pub fn positions(&self) -> impl Iterator<Item = usize> {
        // A counter in mixed radix, whose lowest digit moves the position the most.
        let mut spans = [0; MAX_PASSES];
        let mut span = self.points;
        for (place, radix) in spans.iter_mut().zip(self.radices) {
            span = span.checked_div(radix.into()).unwrap_or(0);
            *place = span as u16;
        }
        let mut position = 0;
        (0..self.points).map(move |_| {
            let (present, mut whole) = (position, self.points);
            for span in spans.iter().map(|&span| usize::from(span)) {
                position += span;
                if position < whole {
                    break;
                }
                (position, whole) = (position - whole, span);
            }
            present
        })
    }

    /// Turns pairs of samples, which lie at their [`positions`](Self::positions), into
    /// [`bins`](Self::bins).
    #[inline(always)]
    pub fn forward<T: Sample>(
        &self,
        buffer: &mut [[T; 2]],
        twiddles: &[impl Copy + Into<Complex<T>>],
    ) -> Option<()> {
        self.passes(buffer.get_mut(..self.points)?, twiddles, Direction::Forward)?;
        self.untangle(buffer, twiddles)
    }

    /// The same for a length of 512. With constant spans, no index needs checking at run time.
    #[inline(always)]
    pub(crate) fn forward_512(
        buffer: &mut [[i16; 2]; 257],
        twiddles: &[[i16; 2]; 384],
    ) -> Option<()> {
        let points = &mut buffer[..256];
        pass(points, twiddles, 1, butterflies::four)?;
        pass(points, twiddles, 4, butterflies::four)?;
        pass(points, twiddles, 16, butterflies::four)?;
        pass(points, twiddles, 64, butterflies::four)?;
        const { Self::new(512).unwrap() }.untangle(buffer, twiddles)
    }

    /// Fills `buffer` with the pairs of samples that have `spectrum`.
    pub fn inverse<T: Sample>(
        &self,
        spectrum: &[impl Copy + Into<Complex<T>>],
        buffer: &mut [[T; 2]],
        twiddles: &[impl Copy + Into<Complex<T>>],
    ) -> Option<()> {
        let buffer = buffer.get_mut(..self.points)?;
        for (index, position) in self.positions().enumerate() {
            let bin = index.min(self.points - index);
            let (low, high) = (at(spectrum, bin)?, at(spectrum, self.points - bin)?);
            let point = if bin == 0 {
                Complex { re: low.re.plus(high.re), im: low.re.minus(high.re) }.make_room(2)
            } else {
                let [even, odd] = separate(low, high, at(twiddles, self.points + bin - 1)?);
                if 2 * index < self.points { even + odd } else { (even - odd).conjugate() }
            };
            *buffer.get_mut(position)? = point.into();
        }
        self.passes(buffer, twiddles, Direction::Inverse)?;
        for sample in buffer.as_flattened_mut() {
            *sample = sample.normalize(2 * self.points);
        }
        Some(())
    }

    fn passes<T: Sample>(
        &self,
        points: &mut [[T; 2]],
        twiddles: &[impl Copy + Into<Complex<T>>],
        direction: Direction,
    ) -> Option<()> {
        let turn = |parts: usize, of: usize| at(twiddles, parts * self.points / of);
        let mut span = 1;
        for &radix in self.radices.iter().rev().filter(|&&radix| radix != 0) {
            match radix {
                2 => pass(points, twiddles, span, butterflies::two),
                3 => {
                    let third = turn(1, 3)?;
                    pass(points, twiddles, span, |inputs| butterflies::three(inputs, third))
                }
                4 => pass(points, twiddles, span, |inputs| {
                    let [a, b, c, d] = butterflies::four(inputs);
                    if direction == Direction::Forward { [a, b, c, d] } else { [a, d, c, b] }
                }),
                _ => {
                    let fifths = [turn(1, 5)?, turn(2, 5)?];
                    pass(points, twiddles, span, |inputs| butterflies::five(inputs, fifths))
                }
            }?;
            span *= usize::from(radix);
        }
        Some(())
    }

    /// From the transform of the pairs to that of the samples. Each bin and its mirror image depend
    /// only on each other.
    #[inline(always)]
    fn untangle<T: Sample>(
        &self,
        buffer: &mut [[T; 2]],
        twiddles: &[impl Copy + Into<Complex<T>>],
    ) -> Option<()> {
        let buffer = buffer.get_mut(..self.bins())?;
        let Complex { re: even, im: odd } = at(buffer, 0)?.make_room(2);
        *buffer.first_mut()? = [even.plus(odd), T::default()];
        *buffer.last_mut()? = [even.minus(odd), T::default()];
        for (bin, &twiddle) in (1..).zip(twiddles.get(self.points..self.twiddle_count())?) {
            let mirror = self.points - bin;
            let [even, odd] = separate(at(buffer, bin)?, at(buffer, mirror)?, twiddle.into());
            *buffer.get_mut(bin)? = [even.re.half_sum(odd.re), even.im.half_sum(odd.im)];
            *buffer.get_mut(mirror)? =
                [even.re.half_difference(odd.re), odd.im.half_difference(even.im)];
        }
        Some(())
    }
}

#[inline(always)]
fn at<T>(points: &[impl Copy + Into<Complex<T>>], index: usize) -> Option<Complex<T>> {
    points.get(index).map(|&point| point.into())
}

/// The shares of the even and of the odd samples in a bin and its mirror image.
#[inline(always)]
fn separate<T: Sample>(
    bin: Complex<T>,
    mirror: Complex<T>,
    twiddle: Complex<T>,
) -> [Complex<T>; 2] {
    let [sum, gap] = butterflies::two([bin.make_room(2), mirror.conjugate().make_room(2)]);
    [sum, gap.rotate(twiddle)]
}

/// Joins each `RADIX` neighbouring transforms of `span` points into one.
#[inline(always)]
fn pass<T: Sample, const RADIX: usize>(
    points: &mut [[T; 2]],
    twiddles: &[impl Copy + Into<Complex<T>>],
    span: usize,
    butterfly: impl Fn([Complex<T>; RADIX]) -> [Complex<T>; RADIX],
) -> Option<()> {
    // Firmware is built for size, where loops over the legs would stay loops.
    macro_rules! each_leg {
        (|$leg:ident| $body:expr) => {
            each_leg!($leg, $body, 0 1 2 3 4)
        };
        ($leg:ident, $body:expr, $($number:literal)*) => {{$(
            let $leg: usize = $number;
            if $leg < RADIX {
                $body;
            }
        )*}};
    }

    let groups = points.len().checked_div(RADIX * span)?;
    let mut legs = [Complex::from([T::default(); 2]); RADIX];
    for group in points.chunks_exact_mut(RADIX * span) {
        for offset in 0..span {
            each_leg!(|leg| legs[leg] = at(group, offset + leg * span)?.make_room(RADIX as u8));
            // The first factors are all 1, and change no value that has made room.
            if offset != 0 {
                each_leg!(|leg| if leg != 0 {
                    legs[leg] = legs[leg].rotate(at(twiddles, leg * offset * groups)?);
                });
            }
            let outputs = butterfly(legs);
            each_leg!(|leg| *group.get_mut(offset + leg * span)? = outputs[leg].into());
        }
    }
    Some(())
}
