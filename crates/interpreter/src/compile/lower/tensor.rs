//! An operator's tensors, with the checks that every lowering needs.

use core::ops::Deref;

use arenite_kernels::ops::number::Affine;
use arenite_model::{Quantization, TensorType, Vector, limits::RANK};

use crate::compile::graph::Source;
use crate::problem::{ProblemKind, Refusal};
use crate::program::NO_TENSOR;

pub(crate) type Lowered<T = ()> = Result<T, Refusal>;

pub(crate) const MISMATCH: &str = "its shape does not match the operator's other tensors";

/// A tensor of the subgraph being lowered. Its sizes all fit an `i32`.
#[derive(Clone, Copy)]
pub(crate) struct Tensor<'a> {
    pub(super) index: u16,
    pub(super) file: arenite_model::Tensor<'a>,
}

/// Dimensions, outermost first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    dimensions: [u32; RANK],
    rank: u8,
}

impl Deref for Shape {
    type Target = [u32];

    fn deref(&self) -> &[u32] {
        self.dimensions.get(..self.rank.into()).unwrap_or_default()
    }
}

impl<'a> Tensor<'a> {
    pub(crate) fn element(&self) -> TensorType {
        self.file.element_type()
    }

    pub(crate) fn shape(&self) -> Shape {
        let mut shape = Shape { dimensions: [1; RANK], rank: 0 };
        for (place, size) in shape.dimensions.iter_mut().zip(self.file.shape().iter()) {
            (*place, shape.rank) = (size, shape.rank + 1);
        }
        shape
    }

    /// Its dimensions, if there are exactly `N`.
    pub(crate) fn dimensions<const N: usize>(&self) -> Lowered<[u32; N]> {
        (*self.shape())
            .try_into()
            .map_err(|_| self.form("it has another rank than the operator takes"))
    }

    pub(crate) fn elements(&self) -> u32 {
        self.file.element_count() as u32
    }

    pub(crate) fn bytes(&self) -> u32 {
        self.file.byte_count() as u32
    }

    /// The rows that operators divide it into when they have the choice: an image's own, or else
    /// those of the outermost axis that is longer than 1 and not the innermost. At least 1.
    pub(crate) fn rows(&self) -> u32 {
        let rows = match *self.shape() {
            _ if self.element().bits() < 8 || self.elements() == 0 => 1,
            [batches, height, _, _] if batches * height > 1 => batches * height,
            [ref outer @ .., _] => outer.iter().copied().find(|&size| size > 1).unwrap_or(1),
            [] => 1,
        };
        rows.max(1)
    }

    /// Its data, if the file holds it.
    pub(crate) fn constant(&self) -> Option<Vector<'a, u8>> {
        self.file.data().filter(|_| !self.file.is_variable())
    }

    /// The values of a constant of `int32` or `int64`, such as axes or paddings.
    pub(crate) fn integers(&self) -> Lowered<impl ExactSizeIterator<Item = i64> + Clone + use<'a>> {
        let wide = self.element() == TensorType::Int64;
        self.wrong_type().unless(wide || self.element() == TensorType::Int32)?;
        let data = self.constant().or((self.elements() == 0).then(Vector::default));
        let data = data.ok_or(self.form("it must be a constant"))?;
        Ok((0..self.elements() as usize).map(move |index| {
            let value = if wide {
                data.cast().get(index)
            } else {
                data.cast::<i32>().get(index).map(i64::from)
            };
            value.unwrap_or(0)
        }))
    }

    /// Its scales and zero points, unchecked.
    pub(crate) fn quantization(&self) -> Quantization<'a> {
        self.file.quantization()
    }

    /// Its one scale, which is finite, and its zero point, which fits its type. The scale is positive,
    /// but for a constant of zeros.
    pub(crate) fn affine(&self) -> Lowered<Affine> {
        let quantization = self.quantization();
        let (scales, zero_points) = (quantization.scales(), quantization.zero_points());
        let scale = scales.get(0).ok_or(self.misquantized("it has no scale"))?;
        self.misquantized("it has a scale for each channel")
            .unless(scales.len() == 1 && zero_points.len() <= 1)?;
        self.misquantized("its scale is not a positive number")
            .unless(scale > 0.0 && scale.is_finite() || scale == 0.0 && self.is_all_zero())?;
        let zero_point = zero_points.get(0).unwrap_or(0);
        let in_range = match self.element() {
            TensorType::Int8 => i8::try_from(zero_point).is_ok(),
            TensorType::Uint8 => u8::try_from(zero_point).is_ok(),
            TensorType::Int16 => i16::try_from(zero_point).is_ok(),
            _ => i32::try_from(zero_point).is_ok(),
        };
        self.misquantized("its zero point is outside its type").unless(in_range)?;
        Ok(Affine { scale, zero: zero_point as i32 })
    }

    /// Whether it is a constant whose every byte stands for zero.
    #[inline(never)]
    pub(crate) fn is_all_zero(&self) -> bool {
        let zero = self.zero_byte();
        self.constant().is_some_and(|data| data.bytes().iter().all(|&byte| byte == zero))
    }

    /// The byte that stands for zero.
    pub(crate) fn zero_byte(&self) -> u8 {
        let is_byte = matches!(self.element(), TensorType::Int8 | TensorType::Uint8);
        self.quantization().zero_points().get(0).filter(|_| is_byte).unwrap_or(0) as u8
    }

    pub(crate) fn require_type(&self, element: TensorType) -> Lowered {
        self.wrong_type().unless(self.element() == element)
    }

    pub(crate) fn require_shape(&self, shape: &[u32]) -> Lowered {
        self.damaged(MISMATCH).unless(*self.shape() == *shape)
    }

    pub(crate) fn wrong_type(&self) -> Refusal {
        self.refusal(ProblemKind::Types, "the operator does not run on these types")
    }

    pub(crate) fn misquantized(&self, detail: &'static str) -> Refusal {
        self.refusal(ProblemKind::Quantization, detail)
    }

    /// See [`Refusal::form`].
    pub(crate) fn form(&self, detail: &'static str) -> Refusal {
        self.refusal(ProblemKind::Form, detail)
    }

    /// See [`Refusal::damaged`].
    pub(crate) fn damaged(&self, detail: &'static str) -> Refusal {
        self.refusal(ProblemKind::Damaged, detail)
    }

    fn refusal(&self, kind: ProblemKind, detail: &'static str) -> Refusal {
        Refusal { kind, detail, tensor: self.index }
    }

    /// Refuses what every kernel would misread.
    pub(super) fn check_storage(&self) -> Lowered {
        self.form("it is stored sparsely").unless(!self.file.is_sparse())?;
        self.form("its data is in a separate file").unless(!self.file.is_in_separate_file())?;
        self.misquantized("its quantization is blockwise or custom")
            .unless(!self.quantization().has_details())?;
        self.wrong_type()
            .unless(self.element().bits() != 0 || self.element() == TensorType::Resource)
    }
}

/// Bytes that a step can read or write: a tensor, or a value that the file does not name.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    /// [`NO_TENSOR`] for the latter.
    pub(super) tensor: u16,
    /// `None` for a tensor that is no constant: its value is looked up when it is used.
    pub(super) source: Option<Source>,
    pub(super) bytes: u32,
    pub(super) rows: u32,
}

impl Slot {
    pub(super) fn new(source: Source, bytes: u32) -> Self {
        Self { tensor: NO_TENSOR, source: Some(source), bytes, rows: 1 }
    }

    pub(super) fn is_constant(&self) -> bool {
        matches!(self.source, Some(Source::Constant(_)))
    }
}

impl From<&Tensor<'_>> for Slot {
    fn from(tensor: &Tensor<'_>) -> Self {
        let source = tensor.constant().map(|data| Source::Constant(data.range().start as u32));
        Self { tensor: tensor.index, source, bytes: tensor.bytes(), rows: tensor.rows() }
    }
}
