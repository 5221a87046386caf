use crate::table::{Outside, Place, Table, Tables};
use crate::{Builtin, Error, Operator, Tensor, TensorType, Text, Vector, verify};

/// A `.tflite` file whose structure has been checked.
///
/// ```
/// # let file = arenite_model::include_model!("../shapes.tflite");
/// use arenite_model::Model;
///
/// assert_eq!(Model::new(file)?.subgraph_count(), 1);
/// assert!(Model::new(&file[..100]).is_err());
/// # Ok::<(), arenite_model::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Model<'a> {
    pub(crate) root: Table<'a>,
}

impl<'a> Model<'a> {
    pub(crate) const VERSION: u8 = 0;
    pub(crate) const CODES: u8 = 1;
    pub(crate) const SUBGRAPHS: u8 = 2;
    pub(crate) const DESCRIPTION: u8 = 3;
    pub(crate) const BUFFERS: u8 = 4;
    pub(crate) const METADATA: u8 = 6;
    pub(crate) const METADATA_NAME: u8 = 0;
    pub(crate) const METADATA_BUFFER: u8 = 1;

    /// Checks `file`, which may lie at any address and be followed by other bytes.
    ///
    /// # Errors
    /// If it is no model, is damaged, or exceeds the [`limits`](crate::limits).
    #[inline(never)]
    pub fn new(file: &'a [u8]) -> Result<Self, Error> {
        let model = Self { root: verify::header(file)? };
        verify::body(model, &model.root)?;
        Ok(model)
    }

    /// The whole file.
    pub fn bytes(&self) -> &'a [u8] {
        self.root.file()
    }

    /// What the converter wrote about the model.
    pub fn description(&self) -> Text<'a> {
        Text(self.root.list::<u8>(Self::DESCRIPTION).bytes())
    }

    /// The subgraph that an inference runs.
    pub fn main(&self) -> Subgraph<'a> {
        self.subgraph_at(0)
    }

    /// The number of subgraphs: at least one.
    pub fn subgraph_count(&self) -> usize {
        self.tables(Self::SUBGRAPHS).len()
    }

    /// One subgraph.
    pub fn subgraph(&self, index: usize) -> Option<Subgraph<'a>> {
        (index < self.subgraph_count()).then(|| self.subgraph_at(index))
    }

    /// All subgraphs, the main one first.
    pub fn subgraphs(self) -> impl ExactSizeIterator<Item = Subgraph<'a>> + Clone {
        (0..self.subgraph_count()).map(move |index| self.subgraph_at(index))
    }

    /// For every operator in every subgraph: which it is, and the type of its first output, or else
    /// `bool`.
    #[doc(hidden)]
    pub fn operator_types(self) -> impl Iterator<Item = (Builtin, TensorType)> {
        self.subgraphs()
            .flat_map(|graph| graph.operators().map(move |operator| graph.operator_type(&operator)))
    }

    /// The bytes of the first metadata entry called `name`.
    pub fn metadata(&self, name: &str) -> Option<Vector<'a, u8>> {
        let entries = self.tables(Self::METADATA);
        let entry = (0..entries.len())
            .filter_map(|index| entries.at(index).ok())
            .find(|entry| entry.list::<u8>(Self::METADATA_NAME).bytes() == name.as_bytes())?;
        buffer(&self.tables(Self::BUFFERS), entry.get(Self::METADATA_BUFFER)).ok()
    }

    /// Whether TFLM's compression tool has replaced some constants by indices into tables. Their
    /// [`data`](Tensor::data) is then not their values.
    pub fn is_compressed(&self) -> bool {
        self.metadata("COMPRESSION_METADATA").is_some()
    }

    fn tables(&self, slot: u8) -> Tables<'a> {
        self.root.tables(slot).unwrap_or_default()
    }

    fn subgraph_at(&self, index: usize) -> Subgraph<'a> {
        let table = self.tables(Self::SUBGRAPHS).at(index).unwrap_or_default();
        Subgraph {
            table,
            tensors: table.tables(Subgraph::TENSORS).unwrap_or_default().place(),
            buffers: self.tables(Self::BUFFERS).place(),
            codes: self.tables(Self::CODES).place(),
        }
    }
}

/// The bytes of one buffer. Buffer 0 may be left out, since it stands for "no data".
pub(crate) fn buffer<'a>(buffers: &Tables<'a>, index: u32) -> Result<Vector<'a, u8>, Outside> {
    const DATA: u8 = 0;
    const OFFSET: u8 = 1;
    if index == 0 && buffers.len() == 0 {
        return Ok(Vector::default());
    }
    buffers.at(index as usize)?.payload(DATA, OFFSET)
}

/// Tensors, and the operators that compute them, in the order in which they run.
///
/// ```
/// # let file = arenite_model::include_model!("../shapes.tflite");
/// let graph = arenite_model::Model::new(file)?.main();
/// let last = graph.operators().next_back().unwrap();
/// assert_eq!(last.outputs(), graph.outputs());
/// # Ok::<(), arenite_model::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Subgraph<'a> {
    table: Table<'a>,
    tensors: Place,
    buffers: Place,
    codes: Place,
}

impl<'a> Subgraph<'a> {
    pub(crate) const TENSORS: u8 = 0;
    pub(crate) const INPUTS: u8 = 1;
    pub(crate) const OUTPUTS: u8 = 2;
    pub(crate) const OPERATORS: u8 = 3;
    pub(crate) const NAME: u8 = 4;

    /// The subgraph's name.
    pub fn name(&self) -> Text<'a> {
        Text(self.table.list::<u8>(Self::NAME).bytes())
    }

    /// The indices of the input tensors, all in range.
    pub fn inputs(&self) -> Vector<'a, i32> {
        self.table.list(Self::INPUTS)
    }

    /// The indices of the output tensors, all in range.
    pub fn outputs(&self) -> Vector<'a, i32> {
        self.table.list(Self::OUTPUTS)
    }

    /// The number of tensors.
    pub fn tensor_count(&self) -> usize {
        self.table.tables_at(self.tensors).len()
    }

    /// One tensor. The index of an absent operand, `-1 as usize`, gives `None`.
    pub fn tensor(&self, index: usize) -> Option<Tensor<'a>> {
        (index < self.tensor_count()).then(|| self.tensor_at(index))
    }

    /// All tensors.
    pub fn tensors(self) -> impl ExactSizeIterator<Item = Tensor<'a>> + Clone {
        (0..self.tensor_count()).map(move |index| self.tensor_at(index))
    }

    /// The number of operators.
    pub fn operator_count(&self) -> usize {
        self.table.list::<u32>(Self::OPERATORS).len()
    }

    /// One operator.
    pub fn operator(&self, index: usize) -> Option<Operator<'a>> {
        (index < self.operator_count()).then(|| self.operator_at(index))
    }

    /// All operators.
    pub fn operators(
        self,
    ) -> impl DoubleEndedIterator<Item = Operator<'a>> + ExactSizeIterator + Clone {
        (0..self.operator_count()).map(move |index| self.operator_at(index))
    }

    /// Which operator one of its operators is, and the type of its first output, or else `bool`.
    #[doc(hidden)]
    pub fn operator_type(&self, operator: &Operator<'_>) -> (Builtin, TensorType) {
        let output = operator.outputs().get(0).and_then(|index| self.tensor(index as usize));
        (operator.builtin(), output.map_or(TensorType::Bool, |tensor| tensor.element_type()))
    }

    fn tensor_at(&self, index: usize) -> Tensor<'a> {
        Tensor {
            table: self.table.tables_at(self.tensors).at(index).unwrap_or_default(),
            buffers: self.buffers,
        }
    }

    fn operator_at(&self, index: usize) -> Operator<'a> {
        let table = self.table.tables(Self::OPERATORS).and_then(|operators| operators.at(index));
        Operator { table: table.unwrap_or_default(), codes: self.codes }
    }
}
