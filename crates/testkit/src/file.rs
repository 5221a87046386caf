use flatbuffers::FlatBufferBuilder;

use crate::{Id, Operator, Tensor, Value};

/// A subgraph being built.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    tensors: Vec<Tensor>,
    operators: Vec<Operator>,
    inputs: Vec<Id>,
    outputs: Vec<Id>,
}

impl Graph {
    /// An empty subgraph.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a constant, a variable or an intermediate result.
    pub fn tensor(&mut self, tensor: Tensor) -> Id {
        self.tensors.push(tensor);
        self.tensors.len() as Id - 1
    }

    /// Adds a tensor as the next input.
    pub fn input(&mut self, tensor: Tensor) -> Id {
        let id = self.tensor(tensor);
        self.inputs.push(id);
        id
    }

    /// Adds a tensor as the next output.
    pub fn output(&mut self, tensor: Tensor) -> Id {
        let id = self.tensor(tensor);
        self.mark_output(id);
        id
    }

    /// Lists an existing tensor as the next output.
    pub fn mark_output(&mut self, id: Id) {
        self.outputs.push(id);
    }

    /// Adds the operator that runs next.
    pub fn operator(&mut self, operator: Operator) {
        self.operators.push(operator);
    }

    /// A file with this subgraph alone.
    pub fn build(&self) -> Vec<u8> {
        File::new(self.clone()).build()
    }

    fn table(&self, buffers: &mut Vec<Value>, codes: &mut Vec<Value>) -> Value {
        let tensors = self.tensors.iter().map(|tensor| {
            let buffer = (2, add_buffer(buffers, &tensor.data));
            Value::Table([buffer].into_iter().chain(tensor.fields.iter().cloned()).collect())
        });
        let operators = self.operators.iter().map(|operator| {
            let known = codes.iter().position(|code| *code == operator.code);
            operator.table(known.unwrap_or_else(|| {
                codes.push(operator.code.clone());
                codes.len() - 1
            }))
        });
        Value::Table(vec![
            (0, Value::Tables(tensors.collect())),
            (1, self.inputs[..].into()),
            (2, self.outputs[..].into()),
            (3, Value::Tables(operators.collect())),
        ])
    }
}

/// A file with several subgraphs, or with metadata.
#[derive(Clone, Debug)]
#[must_use]
pub struct File {
    graphs: Vec<Graph>,
    metadata: Vec<(String, Vec<u8>)>,
    fields: Vec<(u8, Value)>,
}

impl File {
    /// A file in which `main` is subgraph 0.
    pub fn new(main: Graph) -> Self {
        Self { graphs: vec![main], metadata: Vec::new(), fields: Vec::new() }
    }

    /// Adds the next subgraph.
    pub fn subgraph(mut self, graph: Graph) -> Self {
        self.graphs.push(graph);
        self
    }

    /// Adds a metadata entry.
    pub fn metadata(mut self, name: &str, bytes: &[u8]) -> Self {
        self.metadata.push((name.into(), bytes.into()));
        self
    }

    /// Sets any field of the schema's `Model`.
    pub fn field(mut self, slot: u8, value: impl Into<Value>) -> Self {
        self.fields.push((slot, value.into()));
        self
    }

    /// The file's bytes.
    pub fn build(&self) -> Vec<u8> {
        let (mut buffers, mut codes) = (vec![Value::Table(Vec::new())], Vec::new());
        let graphs = self.graphs.iter().map(|g| g.table(&mut buffers, &mut codes)).collect();
        let metadata = self.metadata.iter().map(|(name, bytes)| {
            Value::Table(vec![(0, name.as_str().into()), (1, add_buffer(&mut buffers, bytes))])
        });
        let mut fields = vec![
            (0, Value::Int(3)),
            (1, Value::Tables(codes)),
            (2, Value::Tables(graphs)),
            (6, Value::Tables(metadata.collect())),
            (4, Value::Tables(buffers)),
        ];
        fields.extend(self.fields.iter().cloned());
        let mut out = FlatBufferBuilder::new();
        let root = Value::Table(fields).write(&mut out).expect("a table is not a scalar");
        out.finish(root, Some("TFL3"));
        out.finished_data().to_vec()
    }
}

fn add_buffer(buffers: &mut Vec<Value>, bytes: &[u8]) -> Value {
    if bytes.is_empty() {
        return Value::Int(0);
    }
    buffers.push(Value::Table(vec![(0, bytes.into())]));
    Value::Int(buffers.len() as i32 - 1)
}
