//! What holds before an inference, and what has to hold after it.
//!
//! The variables are in both lists, at the same places. So by induction, what is proved of one
//! inference is true of every one after a reset.

use arenite_interpreter::Io;
use arenite_interpreter::internals::{Operation, Terminal, TerminalKind};

use crate::buffer::Buffer;
use crate::contents::Contents;
use crate::dataflow::Dataflow;
use crate::error::{Error, Fault, Site};
use crate::format::{Port, Program};
use crate::memory::Memory;
use crate::place::{ALIGNMENT, Place, Region};

#[derive(Debug, Default)]
pub(crate) struct Interface {
    /// The constants, the variables, and the inputs that are not pushed by rows.
    pub given: Vec<Buffer>,
    /// The inputs that are fed back. The caller may set them, so they must be their variables.
    fed_back: Vec<Buffer>,
    /// The outputs, the kept tensors and the variables.
    results: Vec<Buffer>,
}

impl Interface {
    /// Checks the header and the ports against the dataflow.
    pub(crate) fn new(dataflow: &Dataflow<'_>, program: &Program<'_>) -> Result<Self, Error> {
        let variables = (0..).zip(&dataflow.values).filter_map(|(id, v)| Some((id, v.reset?)));
        check_header(dataflow, program, variables.clone().count())?;
        let mut interface = Self::default();
        for (region, len) in [
            (Region::Model, dataflow.summary.model_bytes),
            (Region::Lookups, program.lookups.len()),
            (Region::Derived, program.derived.len()),
        ] {
            let place = Place::new(region, 0, len as u64);
            interface.given.push(Buffer::whole(Site::Header, place, Contents::constant(region, 0)));
        }

        let buffer = |index: usize, value: u32| {
            let (site, place) = (Site::Port(index), program.ports[index].place);
            site.require_equal("length", place.len, dataflow.value(value).bytes)?;
            program.require_inside(place, dataflow.summary.model_bytes, site)?;
            site.require(place.start.is_multiple_of(ALIGNMENT), Fault::Misaligned(place))?;
            Ok(Buffer::whole(site, place, dataflow.contents(value)))
        };
        for (index, terminal) in dataflow.terminals.iter().enumerate() {
            let (buffer, port) = (buffer(index, terminal.value)?, &program.ports[index]);
            check_terminal(dataflow, terminal, index, port, program.header.inputs.into())?;
            match (terminal.kind, port.place.region) {
                (TerminalKind::Input, _) if port.row_bytes != 0 => {}
                (TerminalKind::Input, Region::Variables) => interface.fed_back.push(buffer),
                (TerminalKind::Input, _) => interface.given.push(buffer),
                _ => interface.results.push(buffer),
            }
        }
        for (index, (value, reset)) in (dataflow.terminals.len()..).zip(variables) {
            let (buffer, port) = (buffer(index, value)?, &program.ports[index]);
            buffer.site.require(port.place.region == Region::Variables, WRONG_REGION)?;
            buffer.site.require_equal("first byte", port.fill, reset)?;
            interface.given.push(buffer);
            interface.results.push(buffer);
        }
        Ok(interface)
    }

    /// The memory before an inference.
    pub(crate) fn start(&self) -> Result<Memory, Error> {
        let mut memory = Memory::default();
        self.given.iter().for_each(|buffer| buffer.write(&mut memory, buffer.all_rows()));
        // The caller sets inputs in any order, so even one that nothing reads must lie apart.
        require_all(&self.given, &memory)?;
        require_all(&self.fed_back, &memory)?;
        Ok(memory)
    }

    /// Checks the memory after an inference.
    pub(crate) fn finish(&self, memory: &Memory) -> Result<(), Error> {
        require_all(&self.results, memory)
    }
}

const WRONG_REGION: Fault = Fault::Differs("region");

fn require_all(buffers: &[Buffer], memory: &Memory) -> Result<(), Error> {
    buffers.iter().try_for_each(|buffer| buffer.require(memory, buffer.all_rows()))
}

fn check_header(
    dataflow: &Dataflow<'_>,
    program: &Program<'_>,
    variables: usize,
) -> Result<(), Error> {
    let (header, summary, site) = (&program.header, &dataflow.summary, Site::Header);
    let count = |kind| dataflow.terminals.iter().filter(|t| t.kind == kind).count() as u64;
    let ports = (dataflow.terminals.len() + variables) as u64;
    site.require_equal("number of inputs", header.inputs, count(TerminalKind::Input))?;
    site.require_equal("number of outputs", header.outputs, count(TerminalKind::Output))?;
    site.require_equal("number of kept tensors", header.kept, count(TerminalKind::Kept))?;
    site.require_equal("number of ports", program.ports.len() as u64, ports)?;
    site.require_equal("scratch limit", header.scratch_limit, summary.scratch_limit)?;
    site.require_equal("loop limit", header.loop_limit, summary.loop_limit)?;
    site.require_equal("mode of input and output", header.io, summary.io as u8)
}

/// Checks that the caller finds a tensor where the options promise it.
fn check_terminal(
    dataflow: &Dataflow<'_>,
    terminal: &Terminal,
    index: usize,
    port: &Port,
    inputs: usize,
) -> Result<(), Error> {
    let (site, region) = (Site::Port(index), port.place.region);
    site.require_equal("tensor", port.tensor, terminal.tensor)?;

    let is_callers = dataflow.summary.io != Io::Arena;
    let is_right = match terminal.kind {
        TerminalKind::Input if dataflow.value(terminal.value).reset.is_some() => {
            region == Region::Variables
        }
        TerminalKind::Input if is_callers => region == Region::Input(index as u8),
        TerminalKind::Output if is_callers => region == Region::Output((index - inputs) as u8),
        _ => matches!(region, Region::Memory(_)) || (region, port.place.len) == (Region::Model, 0),
    };
    site.require(is_right, WRONG_REGION)?;

    let mut feeds = dataflow.nodes.iter().take_while(|_| terminal.kind == TerminalKind::Input);
    let feed = feeds.find(|node| matches!(node.operation, Operation::Feed(i) if i == index as u32));
    site.require_equal("length of a row", port.row_bytes, feed.map_or(0, |feed| feed.row_bytes))
}
