//! A model in memories of this computer that stand for a device's.

use std::fmt;

use arenite::arena::Tally;
use arenite::audit::Audit;
use arenite::{Arena, Builder, Category, Input, Interpreter, Model, Needs, Observer};
use arenite::{Output, Piece, Progress, Recording, internals, limits};
use arenite_prepare::host::{Heap, HostMemory, Memory, explained};

use crate::backends::SharedBackend;
use crate::error::{Error, Result};
use crate::{Frame, Interface, Setup};

type HostInterpreter<'a> = Interpreter<'a, 'a, SharedBackend>;

self_cell::self_cell! {
    /// The interpreter, with the model and the memories that it borrows.
    struct Owned {
        owner: (Setup, Heap),
        #[not_covariant]
        dependent: HostInterpreter,
    }
}

/// A model that is ready to run. It owns its memories, and can be sent to another thread.
pub struct LoadedModel {
    owned: Owned,
    interface: Interface,
    tallies: Vec<(Category, Tally)>,
    window: Option<Window>,
}

/// What the interpreter holds of a sliding input.
struct Window {
    hop_bytes: usize,
    last: Vec<u8>,
}

impl Window {
    /// What has to be pushed to get to `next`: one hop if it follows the last window, or else all.
    fn new_part<'a>(&mut self, next: &'a [u8]) -> &'a [u8] {
        let kept = self.last.get(self.hop_bytes..).filter(|kept| next.starts_with(kept));
        let new = &next[kept.map_or(0, <[u8]>::len)..];
        next.clone_into(&mut self.last);
        new
    }
}

impl LoadedModel {
    /// Loads the model. Each memory that has a size is a real buffer of exactly that size.
    ///
    /// # Errors
    /// If the model is unsupported or does not fit, or this computer has too little memory.
    pub fn new(setup: &Setup) -> Result<Self> {
        let mut tallies = Vec::new();
        let owned = Owned::try_new((setup.clone(), Heap::new()), |(setup, heap)| {
            load(setup, heap).map(|(interpreter, recorded)| {
                tallies = recorded;
                interpreter
            })
        })?;
        let interface = owned.with_dependent(|_, interpreter| Interface::of(interpreter));
        let sliding = owned.with_dependent(|_, interpreter| interpreter.audit().sliding());
        let window = sliding.map(|it| Window { hop_bytes: it.hop_bytes, last: Vec::new() });
        Ok(Self { owned, interface, tallies, window })
    }

    /// What it was loaded from.
    pub fn setup(&self) -> &Setup {
        &self.owned.borrow_owner().0
    }

    /// The model.
    pub fn model(&self) -> Model<'_> {
        self.setup().model()
    }

    /// Its inputs and outputs.
    pub fn interface(&self) -> &Interface {
        &self.interface
    }

    /// The bytes that it needs of each memory.
    pub fn needs(&self) -> Needs {
        self.owned.with_dependent(|_, interpreter| interpreter.needs())
    }

    /// Its program, step by step. A [`Report`](crate::audit::Report) sums that up.
    pub fn audit(&self) -> Audit<'_> {
        self.owned.with_dependent(|_, interpreter| interpreter.audit())
    }

    /// Whether an inference depends on those before it.
    pub fn has_state(&self) -> bool {
        self.owned.with_dependent(|_, interpreter| interpreter.has_state())
    }

    /// Puts all state back as it was after loading.
    pub fn reset(&mut self) {
        self.owned.with_dependent_mut(|_, interpreter| interpreter.reset());
        self.window.iter_mut().for_each(|window| window.last.clear());
    }

    /// Runs one inference on the frame's inputs, and fills its outputs.
    ///
    /// # Errors
    /// If the frame does not fit the model, or an operator fails.
    pub fn run(&mut self, frame: &mut Frame) -> Result<()> {
        self.infer(frame, None)
    }

    /// The same, and tells `observer` of each band that runs.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn run_observed(&mut self, frame: &mut Frame, observer: &mut dyn Observer) -> Result<()> {
        self.infer(frame, Some(observer))
    }

    /// The bytes of a [kept](Setup::keeping) tensor, as the last inference left them.
    ///
    /// # Errors
    /// If it is not kept, or no inference has finished.
    pub fn kept(&self, tensor: usize) -> Result<&[u8]> {
        let bytes = self.owned.with_dependent(|_, interpreter| interpreter.kept_bytes(tensor));
        bytes.map_err(Error::Inference)
    }

    /// What loading asked of the arena, for each category.
    pub(crate) fn tallies(&self) -> &[(Category, Tally)] {
        &self.tallies
    }

    /// One for each step.
    pub(crate) fn estimates(&self) -> Vec<internals::Estimate> {
        let (setup, mut steps) = (self.setup(), Vec::new());
        let costs: Vec<_> = setup.settings().memories().iter().map(|memory| memory.cost).collect();
        setup.with_builder(|builder| {
            internals::estimate(&builder, self.audit(), &costs, |it| steps.push(it))
        });
        steps
    }

    /// Inputs that can be pushed by rows are, and outputs that can come in pieces do.
    fn infer(&mut self, frame: &mut Frame, observer: Option<&mut dyn Observer>) -> Result<()> {
        frame.check(&self.interface)?;
        let ports = &self.interface.inputs;
        let mut inputs: Vec<_> = (frame.inputs.iter().zip(ports))
            .map(|(bytes, port)| port.row_bytes.map_or(Input::bytes(bytes), |_| Input::none()))
            .collect();
        let outcome = self.owned.with_dependent_mut(|_, interpreter| {
            if let Some(window) = &mut self.window {
                interpreter.slide(Input::bytes(window.new_part(&frame.inputs[0])))?;
                inputs[0] = Input::none();
            }
            let (mut outputs, mut assembled) = (Vec::new(), Vec::new());
            for (index, bytes) in frame.outputs.iter_mut().enumerate() {
                let direct =
                    if interpreter.output_info(index)?.has_pieces() { 0 } else { bytes.len() };
                let (direct, pieces) = bytes.split_at_mut(direct);
                outputs.push(Output::bytes(direct));
                assembled.push(pieces);
            }
            let mut inference = interpreter.start(&inputs, &mut outputs)?;
            if let Some(observer) = observer {
                inference = inference.observed_by(observer);
            }
            loop {
                match inference.step(u64::MAX)? {
                    Progress::NeedsRow { input, row, .. } => {
                        let width = ports[input].row_bytes.unwrap_or(0);
                        let bytes = frame.inputs[input].get(row * width..(row + 1) * width);
                        inference.push_row(input, Input::bytes(bytes.unwrap_or_default()))?;
                    }
                    Progress::Done => return Ok(()),
                    _ => inference.piece().into_iter().for_each(
                        |Piece { output, offset, bytes, .. }| {
                            let place = assembled
                                .get_mut(output)
                                .and_then(|it| it.get_mut(offset..offset + bytes.len()));
                            place.into_iter().for_each(|place| place.copy_from_slice(bytes));
                        },
                    ),
                }
            }
        });
        outcome.map_err(Error::Inference)
    }
}

impl fmt::Debug for LoadedModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LoadedModel").field("setup", self.setup()).finish_non_exhaustive()
    }
}

impl Setup {
    /// The compiler's graph, schedule and layout as text, for those who work on the compiler.
    ///
    /// # Errors
    /// As [`LoadedModel::new`].
    #[doc(hidden)]
    pub fn dump(&self) -> Result<String> {
        let (heap, mut text) = (Heap::new(), String::new());
        let (arena, mut workspace) = (real_memories(self, &heap)?, HostMemory::unbounded(&heap));
        self.with_builder(|builder| {
            internals::dump(&builder, &arena, &mut workspace, |plan| text = plan.to_string())
                .map_err(|error| explain(error, self, &builder, &arena))
        })?;
        Ok(text)
    }
}

fn real_memory<'a>(heap: &'a Heap, memory: Memory) -> Result<HostMemory<'a>> {
    HostMemory::real(heap, &memory).ok_or(Error::NoRoomForMemory { name: memory.name })
}

fn real_memories<'a>(setup: &Setup, heap: &'a Heap) -> Result<impl Arena<'a> + use<'a>> {
    let memories = setup.settings().memories().into_iter().map(|memory| real_memory(heap, memory));
    Ok(HostMemory::join(memories.collect::<Result<Vec<_>>>()?))
}

fn load<'a>(
    setup: &'a Setup,
    heap: &'a Heap,
) -> Result<(HostInterpreter<'a>, Vec<(Category, Tally)>)> {
    let mut arena =
        Recording::<_, { limits::MEMORIES }>::with_memories(real_memories(setup, heap)?);
    let planning =
        |size| real_memory(heap, Memory { name: "planning".into(), size: Some(size), cost: None });
    let mut planning = setup.planning_memory().map(planning).transpose()?;

    let interpreter = setup.with_builder(|builder| {
        let built = match &mut planning {
            Some(planning) => builder.clone().build_with_planning(&mut arena, planning),
            None => builder.clone().build(&mut arena),
        };
        built.map_err(|error| explain(error, setup, &builder, &arena))
    })?;
    let tallies = Category::ALL.iter().map(|&category| (category, arena.category(category)));
    Ok((interpreter, tallies.collect()))
}

fn explain(
    mut error: arenite::Error,
    setup: &Setup,
    builder: &Builder<'_, '_, SharedBackend>,
    arena: &dyn Arena<'_>,
) -> Error {
    // The host has room to compile in, so it can say the whole need and not only a first part.
    if let arenite::Error::TooSmallToLoad { .. } = error {
        error =
            builder.needs(arena, &mut HostMemory::unbounded(&Heap::new())).err().unwrap_or(error);
    }
    explained(error, setup.model(), builder, setup.settings()).into()
}
