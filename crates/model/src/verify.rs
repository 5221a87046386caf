//! The one pass that checks a file.

use crate::table::{Table, Tables};
use crate::{Error, Item, TensorType, buffer, limits, slot};

/// Checks that this is a model of the known version, and finds its root.
pub(crate) fn header(file: &[u8]) -> Result<Table<'_>, Error> {
    let bytes = u32::try_from(file.len()).map_err(|_| Error::TooLong)?;
    match file.first_chunk::<8>().ok_or(Error::TooShort { bytes })? {
        [_, _, _, _, b'T', b'F', b'L', b'3'] => {}
        [0, 0, 0, 0, 0, 0, 0, 0] | [255, 255, 255, 255, 255, 255, 255, 255] => Err(Error::Blank)?,
        b"version " => Err(Error::LfsPointer)?,
        _ if file.trim_ascii_start().first() == Some(&b'<') => Err(Error::WebPage)?,
        _ => Err(Error::Identifier)?,
    }
    let root = Table::behind(file, 0)?;
    match root.scalar(slot::model::VERSION, 0)? {
        3 => Ok(root),
        version => Err(Error::Version { version }),
    }
}

/// Checks everything that the views read.
pub(crate) fn body(root: &Table<'_>) -> Result<(), Error> {
    root.vector::<u8>(slot::model::DESCRIPTION)?;
    let mut verifier = Verifier {
        buffers: root.tables(slot::model::BUFFERS)?,
        codes: root.tables(slot::model::CODES)?,
        compressed: buffer::are_compressed(root),
        entries_left: root.file().len(),
    };
    for index in 0..verifier.codes.len() {
        let code = verifier.codes.at(index)?;
        code.scalar(slot::code::OLD, 0u8)?;
        code.vector::<u8>(slot::code::CUSTOM)?;
        code.scalar(slot::code::NEW, 0u32)?;
    }
    let metadata = root.tables(slot::model::METADATA)?;
    for index in 0..metadata.len() {
        let entry = metadata.at(index)?;
        entry.vector::<u8>(slot::metadata::NAME)?;
        verifier.buffer_bytes(entry.scalar(slot::metadata::BUFFER, 0)?)?;
    }
    let subgraphs = root.tables(slot::model::SUBGRAPHS)?;
    if subgraphs.len() == 0 {
        return Err(Error::NoSubgraph);
    }
    for index in 0..verifier.count(Item::Subgraph, subgraphs.len(), limits::SUBGRAPHS)? {
        verifier.subgraph(&subgraphs.at(index)?)?;
    }
    Ok(())
}

struct Verifier<'a> {
    buffers: Tables<'a>,
    codes: Tables<'a>,
    compressed: bool,
    /// Lists can be shared, so a small file could describe an enormous graph. Allowing one entry
    /// for each byte keeps every walk over the model linear in its size.
    entries_left: usize,
}

impl Verifier<'_> {
    fn count(&mut self, item: Item, count: usize, limit: usize) -> Result<usize, Error> {
        if count > limit {
            return Err(Error::TooMany { item, count: count as u32, limit: limit as u32 });
        }
        self.entries_left = self.entries_left.checked_sub(count).ok_or(Error::Repetitive)?;
        Ok(count)
    }

    fn buffer_bytes(&self, index: u32) -> Result<u32, Error> {
        if index != 0 {
            in_range(Item::Buffer, index, self.buffers.len())?;
        }
        Ok(buffer::at(&self.buffers, index)?.len() as u32)
    }

    fn subgraph(&mut self, graph: &Table<'_>) -> Result<(), Error> {
        graph.vector::<u8>(slot::subgraph::NAME)?;
        let tensors = graph.tables(slot::subgraph::TENSORS)?;
        for index in 0..self.count(Item::Tensor, tensors.len(), limits::TENSORS)? {
            self.tensor(&tensors.at(index)?, index as u32)?;
        }
        for slot in [slot::subgraph::INPUTS, slot::subgraph::OUTPUTS] {
            self.operands(graph, slot, tensors.len(), false)?;
        }
        let operators = graph.tables(slot::subgraph::OPERATORS)?;
        for index in 0..self.count(Item::Operator, operators.len(), limits::OPERATORS)? {
            let operator = operators.at(index)?;
            in_range(
                Item::OperatorCode,
                operator.scalar(slot::operator::CODE, 0)?,
                self.codes.len(),
            )?;
            for slot in
                [slot::operator::INPUTS, slot::operator::OUTPUTS, slot::operator::INTERMEDIATES]
            {
                self.operands(&operator, slot, tensors.len(), slot != slot::operator::OUTPUTS)?;
            }
            for slot in [slot::operator::OPTIONS, slot::operator::OPTIONS_2] {
                if operator.scalar(slot - 1, 0u8)? != 0 {
                    operator.table(slot)?;
                }
            }
            operator
                .payload(slot::operator::CUSTOM_OPTIONS, slot::operator::LARGE_CUSTOM_OPTIONS)?;
        }
        Ok(())
    }

    fn operands(
        &mut self,
        table: &Table<'_>,
        slot: u8,
        tensors: usize,
        optional: bool,
    ) -> Result<(), Error> {
        let operands = table.vector::<u32>(slot)?;
        self.count(Item::Operand, operands.len(), limits::OPERANDS)?;
        let mut present = operands.iter().filter(|&index| !optional || index != u32::MAX);
        present.try_for_each(|index| in_range(Item::Tensor, index, tensors))
    }

    fn tensor(&mut self, table: &Table<'_>, tensor: u32) -> Result<(), Error> {
        table.vector::<u8>(slot::tensor::NAME)?;
        table.scalar(slot::tensor::IS_VARIABLE, 0u8)?;
        let quantization = table.table(slot::tensor::QUANTIZATION)?;
        quantization.vector::<f32>(slot::quantization::SCALES)?;
        quantization.vector::<i64>(slot::quantization::ZERO_POINTS)?;
        quantization.scalar(slot::quantization::DIMENSION, 0u32)?;

        let code = table.scalar(slot::tensor::TYPE, 0)?;
        let element = TensorType::from_code(code).ok_or(Error::UnknownType { tensor, code })?;
        let shape = table.vector::<i32>(slot::tensor::SHAPE)?;
        self.count(Item::Dimension, shape.len(), limits::RANK)?;
        let too_large = Error::TensorTooLarge { tensor };
        let (mut elements, mut empty) = (1i32, false);
        for dimension in shape.iter() {
            match dimension {
                ..0 => return Err(Error::NegativeDimension { tensor }),
                0 => empty = true,
                _ => elements = elements.checked_mul(dimension).ok_or(too_large)?,
            }
        }
        let needed = element.bytes_for(elements as u32).ok_or(too_large)?;

        let bytes = self.buffer_bytes(table.scalar(slot::tensor::BUFFER, 0)?)?;
        let plain = !(empty || self.compressed || table.has(slot::tensor::SPARSITY));
        if plain && bytes != 0 && bytes < needed {
            return Err(Error::DataTooShort { tensor, bytes, needed });
        }
        Ok(())
    }
}

fn in_range(item: Item, index: u32, count: usize) -> Result<(), Error> {
    if (index as usize) < count {
        return Ok(());
    }
    Err(Error::Index { item, index: index as i32, count: count as u32 })
}
