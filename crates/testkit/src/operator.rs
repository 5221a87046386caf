use arenite_model::Builtin;

use crate::{Id, Value};

/// An operator to add to a [`Graph`](crate::Graph).
#[derive(Clone, Debug)]
#[must_use]
pub struct Operator {
    pub(crate) code: Value,
    options_tag: u8,
    options: Vec<(u8, Value)>,
    fields: Vec<(u8, Value)>,
}

impl Operator {
    /// A builtin operator with no options yet.
    pub fn new(builtin: Builtin, inputs: &[Id], outputs: &[Id]) -> Self {
        let old_code = builtin.code().min(127) as u8;
        Self {
            code: Value::Table(vec![(0, old_code.into()), (3, builtin.code().into())]),
            options_tag: options_tag(builtin),
            options: Vec::new(),
            fields: vec![(1, inputs.into()), (2, outputs.into())],
        }
    }

    /// A custom operator.
    pub fn custom(name: &str, options: &[u8], inputs: &[Id], outputs: &[Id]) -> Self {
        let code = Value::Table(vec![(0, (Builtin::CUSTOM.code() as u8).into()), (1, name.into())]);
        Self { code, ..Self::new(Builtin::CUSTOM, inputs, outputs) }.field(5, options)
    }

    /// Sets the field of the operator's options that has position `slot` in the schema. Pass an
    /// enum as `u8`.
    pub fn option(mut self, slot: u8, value: impl Into<Value>) -> Self {
        self.options.push((slot, value.into()));
        self
    }

    /// Sets any field of the schema's `Operator`.
    pub fn field(mut self, slot: u8, value: impl Into<Value>) -> Self {
        self.fields.push((slot, value.into()));
        self
    }

    pub(crate) fn table(&self, code_index: usize) -> Value {
        let mut fields = vec![(0, Value::Int(code_index as i32))];
        if !self.options.is_empty() {
            fields.extend([(3, self.options_tag.into()), (4, Value::Table(self.options.clone()))]);
        }
        fields.extend(self.fields.iter().cloned());
        Value::Table(fields)
    }
}

/// The member of the union `BuiltinOptions` that an operator takes, if it has any fields.
fn options_tag(builtin: Builtin) -> u8 {
    match builtin {
        Builtin::CONV_2D => 1,
        Builtin::DEPTHWISE_CONV_2D => 2,
        Builtin::AVERAGE_POOL_2D | Builtin::MAX_POOL_2D | Builtin::L2_POOL_2D => 5,
        Builtin::SVDF => 6,
        Builtin::FULLY_CONNECTED => 8,
        Builtin::SOFTMAX => 9,
        Builtin::CONCATENATION => 10,
        Builtin::ADD => 11,
        Builtin::L2_NORMALIZATION => 12,
        Builtin::RESIZE_BILINEAR => 15,
        Builtin::RESHAPE => 17,
        Builtin::SPACE_TO_DEPTH => 19,
        Builtin::MUL => 21,
        Builtin::GATHER => 23,
        Builtin::MEAN
        | Builtin::SUM
        | Builtin::REDUCE_MAX
        | Builtin::REDUCE_MIN
        | Builtin::REDUCE_ALL
        | Builtin::REDUCE_ANY
        | Builtin::REDUCE_PROD => 27,
        Builtin::SUB => 28,
        Builtin::DIV => 29,
        Builtin::SQUEEZE => 30,
        Builtin::STRIDED_SLICE => 32,
        Builtin::SPLIT => 35,
        Builtin::CAST => 37,
        Builtin::ARG_MAX => 40,
        Builtin::TRANSPOSE_CONV => 49,
        Builtin::SHAPE => 55,
        Builtin::ARG_MIN => 57,
        Builtin::PACK => 59,
        Builtin::UNPACK => 64,
        Builtin::UNIDIRECTIONAL_SEQUENCE_LSTM => 71,
        Builtin::RESIZE_NEAREST_NEIGHBOR => 74,
        Builtin::LEAKY_RELU => 75,
        Builtin::MIRROR_PAD => 77,
        Builtin::SPLIT_V => 79,
        Builtin::IF => 92,
        Builtin::WHILE => 93,
        Builtin::DEPTH_TO_SPACE => 94,
        Builtin::BATCH_MATMUL => 101,
        Builtin::CUMSUM => 102,
        Builtin::CALL_ONCE => 103,
        Builtin::VAR_HANDLE => 111,
        Builtin::GELU => 116,
        _ => 0,
    }
}
