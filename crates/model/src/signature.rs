use crate::table::Table;
use crate::{Model, Text, slot};

/// A named way into a model: a subgraph, with names for its inputs and outputs.
///
/// ```
/// # let file = arenite_model::include_model!("../shapes.tflite");
/// let signature = arenite_model::Model::new(file)?.signatures().next().unwrap();
/// assert_eq!(signature.name(), "serving_default");
/// assert_eq!((signature.subgraph(), signature.inputs().count()), (0, 1));
/// # Ok::<(), arenite_model::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Signature<'a>(Table<'a>);

impl<'a> Model<'a> {
    /// Its signatures. No inference reads them, so their indices are not checked.
    pub fn signatures(self) -> impl Iterator<Item = Signature<'a>> {
        tables(self.root, slot::model::SIGNATURES).map(Signature)
    }
}

impl<'a> Signature<'a> {
    /// Its key.
    pub fn name(&self) -> Text<'a> {
        Text(self.0.list::<u8>(slot::signature::KEY).bytes())
    }

    /// The index of the subgraph that it runs.
    pub fn subgraph(&self) -> usize {
        self.0.get::<u32>(slot::signature::SUBGRAPH) as usize
    }

    /// The name of each input, and the index of its tensor.
    pub fn inputs(self) -> impl Iterator<Item = (Text<'a>, usize)> {
        tables(self.0, slot::signature::INPUTS).map(port)
    }

    /// The name of each output, and the index of its tensor.
    pub fn outputs(self) -> impl Iterator<Item = (Text<'a>, usize)> {
        tables(self.0, slot::signature::OUTPUTS).map(port)
    }
}

fn tables(table: Table<'_>, slot: u8) -> impl Iterator<Item = Table<'_>> {
    let tables = table.tables(slot).unwrap_or_default();
    (0..tables.len()).map_while(move |index| tables.at(index).ok())
}

fn port(table: Table<'_>) -> (Text<'_>, usize) {
    let name = table.list::<u8>(slot::port::NAME).bytes();
    (Text(name), table.get::<u32>(slot::port::TENSOR) as usize)
}
