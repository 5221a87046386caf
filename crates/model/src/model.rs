use crate::table::{Place, Table, Tables};
use crate::{Builtin, Error, Operator, Tensor, TensorType, Text, Vector, buffer, slot, verify};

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
    /// Checks `file`, which may lie at any address and be followed by other bytes.
    ///
    /// # Errors
    /// If it is no model, is damaged, or exceeds the [`limits`](crate::limits).
    #[inline(never)]
    pub fn new(file: &'a [u8]) -> Result<Self, Error> {
        let model = Self { root: verify::header(file)? };
        verify::body(&model.root)?;
        Ok(model)
    }

    /// The whole file.
    pub fn bytes(&self) -> &'a [u8] {
        self.root.file()
    }

    /// What the converter wrote about the model.
    pub fn description(&self) -> Text<'a> {
        Text(self.root.list::<u8>(slot::model::DESCRIPTION).bytes())
    }

    /// The subgraph that an inference runs.
    pub fn main(&self) -> Subgraph<'a> {
        self.subgraph_at(0)
    }

    /// The number of subgraphs: at least one.
    pub fn subgraph_count(&self) -> usize {
        self.tables(slot::model::SUBGRAPHS).len()
    }

    /// One subgraph.
    pub fn subgraph(&self, index: usize) -> Option<Subgraph<'a>> {
        (index < self.subgraph_count()).then(|| self.subgraph_at(index))
    }

    /// All subgraphs, the main one first.
    pub fn subgraphs(self) -> impl ExactSizeIterator<Item = Subgraph<'a>> + Clone {
        (0..self.subgraph_count()).map(move |index| self.subgraph_at(index))
    }

    /// The [`operator_type`](Subgraph::operator_type) of every operator in every subgraph: what an
    /// operator set must hold. A [signal operator](Operator::signal_operator) comes twice, as a custom
    /// operator and as itself. The widening of a `float16` constant adds
    /// [`FLOAT16_WEIGHTS`](Builtin::FLOAT16_WEIGHTS).
    pub fn operator_types(self) -> impl Iterator<Item = (Builtin, TensorType)> {
        self.subgraphs().flat_map(|graph| {
            graph.operators().flat_map(move |operator| {
                let (builtin, element) = graph.operator_type(&operator);
                let builtins = [builtin].into_iter().chain(operator.signal_operator());
                let half = graph.widens_constant(&operator).then_some(Builtin::FLOAT16_WEIGHTS);
                builtins.chain(half).map(move |builtin| (builtin, element))
            })
        })
    }

    /// The bytes of the first metadata entry called `name`.
    pub fn metadata(&self, name: &str) -> Option<Vector<'a, u8>> {
        buffer::named(&self.root, name)
    }

    /// Whether TFLM's compression tool has replaced some constants by indices into tables. Their
    /// [`data`](Tensor::data) is then not their values.
    pub fn is_compressed(&self) -> bool {
        buffer::are_compressed(&self.root)
    }

    fn tables(&self, field: u8) -> Tables<'a> {
        self.root.tables(field).unwrap_or_default()
    }

    fn subgraph_at(&self, index: usize) -> Subgraph<'a> {
        let table = self.tables(slot::model::SUBGRAPHS).at(index).unwrap_or_default();
        Subgraph {
            table,
            tensors: table.tables(slot::subgraph::TENSORS).unwrap_or_default().place(),
            buffers: self.tables(slot::model::BUFFERS).place(),
            codes: self.tables(slot::model::CODES).place(),
        }
    }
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
    /// The subgraph's name.
    pub fn name(&self) -> Text<'a> {
        Text(self.table.list::<u8>(slot::subgraph::NAME).bytes())
    }

    /// The indices of the input tensors, all in range.
    pub fn inputs(&self) -> Vector<'a, i32> {
        self.table.list(slot::subgraph::INPUTS)
    }

    /// The indices of the output tensors, all in range.
    pub fn outputs(&self) -> Vector<'a, i32> {
        self.table.list(slot::subgraph::OUTPUTS)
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
        self.table.list::<u32>(slot::subgraph::OPERATORS).len()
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

    /// Which operator one of its operators is, and the type of its first output: the pair by which
    /// firmware chooses what to link. An operator that has no output counts as `bool`. A hybrid or
    /// `uint8` layer has a name of its own, such as [`HYBRID_CONV_2D`](Builtin::HYBRID_CONV_2D).
    pub fn operator_type(&self, operator: &Operator<'_>) -> (Builtin, TensorType) {
        let output = operator.outputs().get(0).and_then(|index| self.tensor(index as usize));
        let builtin = self.mixed_form(operator).unwrap_or(operator.builtin());
        (builtin, output.map_or(TensorType::Bool, |tensor| tensor.element_type()))
    }

    fn tensor_at(&self, index: usize) -> Tensor<'a> {
        Tensor {
            table: self.table.tables_at(self.tensors).at(index).unwrap_or_default(),
            buffers: self.buffers,
        }
    }

    fn operator_at(&self, index: usize) -> Operator<'a> {
        let table =
            self.table.tables(slot::subgraph::OPERATORS).and_then(|operators| operators.at(index));
        Operator { table: table.unwrap_or_default(), codes: self.codes }
    }
}
