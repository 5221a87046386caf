use crate::table::{Place, Table};
use crate::{TensorType, Text, Vector, buffer, slot};

/// A tensor's description and, for a constant, its data.
///
/// ```
/// # let file = arenite_model::include_model!("../shapes.tflite");
/// let graph = arenite_model::Model::new(file)?.main();
/// let image = graph.tensor(graph.inputs().get(0).unwrap() as usize).unwrap();
/// assert!(image.shape().iter().eq([1, 48, 48, 1]));
/// assert_eq!((image.byte_count(), image.data()), (2304, None));
/// # Ok::<(), arenite_model::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Tensor<'a> {
    pub(crate) table: Table<'a>,
    pub(crate) buffers: Place,
}

impl<'a> Tensor<'a> {
    /// The tensor's name.
    pub fn name(&self) -> Text<'a> {
        Text(self.table.list::<u8>(slot::tensor::NAME).bytes())
    }

    /// The type of its elements.
    pub fn element_type(&self) -> TensorType {
        TensorType::from_code(self.table.get(slot::tensor::TYPE)).unwrap_or(TensorType::Float32)
    }

    /// Its dimensions, outermost first: at most [`RANK`](crate::limits::RANK), and no product of
    /// them overflows.
    pub fn shape(&self) -> Vector<'a, u32> {
        self.table.list(slot::tensor::SHAPE)
    }

    /// Its dimensions with -1 for each that the file leaves open, where [`shape`](Self::shape) has
    /// a placeholder. It is not checked, and is usually empty if none is open.
    pub fn shape_signature(&self) -> Vector<'a, i32> {
        self.table.list(slot::tensor::SHAPE_SIGNATURE)
    }

    /// The number of elements.
    pub fn element_count(&self) -> usize {
        self.shape().iter().fold(1, u32::wrapping_mul) as usize
    }

    /// The bytes that its elements fill, with types narrower than a byte packed. Zero for types
    /// that have no fixed size.
    pub fn byte_count(&self) -> usize {
        self.element_type().bytes_for(self.element_count() as u32).unwrap_or(0) as usize
    }

    /// The data of a constant: exactly [`byte_count`](Self::byte_count) bytes, unless the tensor
    /// is sparse, the model is compressed, or the type has no fixed size.
    pub fn data(&self) -> Option<Vector<'a, u8>> {
        let data =
            buffer::at(&self.table.tables_at(self.buffers), self.table.get(slot::tensor::BUFFER))
                .ok()?;
        let sized = self.element_type().bits() != 0;
        (!data.is_empty()).then(|| if sized { data.first_bytes(self.byte_count()) } else { data })
    }

    /// Whether it is state that lasts from one inference to the next.
    pub fn is_variable(&self) -> bool {
        self.table.get(slot::tensor::IS_VARIABLE)
    }

    /// Whether its data is stored in a sparse format.
    pub fn is_sparse(&self) -> bool {
        self.table.has(slot::tensor::SPARSITY)
    }

    /// Whether its data is in another file than the model.
    pub fn is_in_separate_file(&self) -> bool {
        self.table.get::<u32>(slot::tensor::SEPARATE_FILE) != 0
    }

    /// How its integers stand for real numbers. It has no scales if they do not.
    pub fn quantization(&self) -> Quantization<'a> {
        Quantization(self.table.table(slot::tensor::QUANTIZATION).unwrap_or_default())
    }
}

/// The map `real = scale * (stored - zero_point)`, for a whole tensor or for each channel.
///
/// ```
/// # let file = arenite_model::include_model!("../shapes.tflite");
/// let graph = arenite_model::Model::new(file)?.main();
/// let scores = graph.tensor(graph.outputs().get(0).unwrap() as usize).unwrap().quantization();
/// assert_eq!(scores.scales().get(0), Some(1.0 / 256.0));
/// assert_eq!(scores.zero_points().get(0), Some(-128));
/// # Ok::<(), arenite_model::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Quantization<'a>(Table<'a>);

impl<'a> Quantization<'a> {
    /// The scales, as stored: their number and values are not checked.
    pub fn scales(&self) -> Vector<'a, f32> {
        self.0.list(slot::quantization::SCALES)
    }

    /// The zero points, as stored.
    pub fn zero_points(&self) -> Vector<'a, i64> {
        self.0.list(slot::quantization::ZERO_POINTS)
    }

    /// The axis along which several scales run, as stored.
    pub fn dimension(&self) -> i32 {
        self.0.get(slot::quantization::DIMENSION)
    }

    /// Whether another scheme (custom, blockwise or multi-axis) replaces the scales.
    pub fn has_details(&self) -> bool {
        self.0.get::<u8>(slot::quantization::DETAILS_TYPE) != 0
    }
}
