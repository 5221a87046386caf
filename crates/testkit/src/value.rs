use flatbuffers::{FlatBufferBuilder, UnionWIPOffset, WIPOffset, field_index_to_field_offset};

/// A field of a table in the schema.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "the variants are the schema's types")]
pub enum Value {
    Byte(u8),
    Int(i32),
    Long(u64),
    Float(f32),
    Text(String),
    Bytes(Vec<u8>),
    Ints(Vec<i32>),
    Longs(Vec<i64>),
    Floats(Vec<f32>),
    /// Fields by slot. A later one replaces an earlier one in the same slot.
    Table(Vec<(u8, Value)>),
    Tables(Vec<Value>),
}

macro_rules! conversions {
    ($($type:ty => $variant:ident,)*) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}
conversions! {
    bool => Byte,
    u8 => Byte,
    i32 => Int,
    f32 => Float,
    &str => Text,
    &[u8] => Bytes,
    &[i32] => Ints,
}

impl Value {
    /// Writes a value that a table refers to. A scalar lies in its table, and gives `None`.
    pub(crate) fn write(&self, out: &mut FlatBufferBuilder) -> Option<WIPOffset<UnionWIPOffset>> {
        Some(match self {
            Self::Byte(_) | Self::Int(_) | Self::Long(_) | Self::Float(_) => return None,
            Self::Text(text) => out.create_string(text).as_union_value(),
            Self::Bytes(values) => out.create_vector(values).as_union_value(),
            Self::Ints(values) => out.create_vector(values).as_union_value(),
            Self::Longs(values) => out.create_vector(values).as_union_value(),
            Self::Floats(values) => out.create_vector(values).as_union_value(),
            Self::Tables(tables) => {
                let tables: Vec<_> = tables.iter().filter_map(|table| table.write(out)).collect();
                out.create_vector(&tables).as_union_value()
            }
            Self::Table(fields) => {
                let offsets: Vec<_> = fields.iter().map(|(_, field)| field.write(out)).collect();
                let table = out.start_table();
                for ((slot, field), offset) in fields.iter().zip(offsets) {
                    let slot = field_index_to_field_offset((*slot).into());
                    match *field {
                        Self::Byte(value) => out.push_slot_always(slot, value),
                        Self::Int(value) => out.push_slot_always(slot, value),
                        Self::Long(value) => out.push_slot_always(slot, value),
                        Self::Float(value) => out.push_slot_always(slot, value),
                        _ => out.push_slot_always(slot, offset?),
                    }
                }
                out.end_table(table).as_union_value()
            }
        })
    }
}
