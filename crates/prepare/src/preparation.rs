use std::{fmt, fs, io, path::Path};

use arenite::kernels::Portable;
use arenite::{
    Backend, Category, CustomOperator, Goal, Interpreter, Io, Model, Needs, Tier, internals, limits,
};

use crate::error::{Error, explained};
use crate::memory::{Heap, HostMemory};
use crate::resolve::{Choices, InputName, resolve};
use crate::settings::{self, Memory, Placement, Settings, Target};
use crate::slim::{self, Savings};
use crate::{archive, header, source, stored};

/// The choices for preparing one model. They are those of [`arenite::Builder`].
///
/// If the file is prepared already, choices that are left out are the ones stored in it. The
/// backend and the custom operators are not among those: name them again.
///
/// ```
/// use arenite::{Goal, Io};
/// use arenite_prepare::Preparation;
///
/// let file = std::fs::read("shapes.tflite")?;
/// let fastest = Preparation::new(&file).prepare()?;
/// let smallest = Preparation::new(&file).goal(Goal::Ram).io(Io::Rows).prepare()?;
/// assert!(smallest.needs().total() < fastest.needs().total());
/// assert!(smallest.bytes().ends_with(&file));
/// assert!(smallest.write_module("model.tflite").is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use]
pub struct Preparation<'a> {
    file: &'a [u8],
    backend: &'a dyn Backend,
    custom_operators: &'a [&'a dyn CustomOperator],
    settings: Settings,
    choices: Choices,
}

impl<'a> Preparation<'a> {
    /// Starts with the portable backend, and one memory that is as large as needed.
    pub fn new(file: &'a [u8]) -> Self {
        let (settings, choices) = Default::default();
        Self { file, backend: &Portable, custom_operators: &[], settings, choices }
    }

    /// Adds a memory of the device, with the relative cost of moving a byte. Add the fastest first.
    pub fn memory(mut self, name: &str, bytes: usize, cost: Option<u32>) -> Self {
        self.settings.memories.push(Memory { name: name.into(), size: Some(bytes as u64), cost });
        self
    }

    /// The backend that the firmware will use. It need not run on this host.
    pub fn backend(self, backend: &'a dyn Backend) -> Self {
        Self { backend, ..self }
    }

    /// The custom operators that the firmware will have. They are prepared, and never run.
    pub fn custom_operators(self, custom_operators: &'a [&'a dyn CustomOperator]) -> Self {
        Self { custom_operators, ..self }
    }

    /// Chooses between the fastest schedule that fits and the smallest.
    pub fn goal(mut self, goal: Goal) -> Self {
        self.settings.goal =
            Some(if goal == Goal::Ram { settings::Goal::Ram } else { settings::Goal::Speed });
        self
    }

    /// Chooses where inputs and outputs lie.
    pub fn io(mut self, io: Io) -> Self {
        self.settings.stream_outputs = io == Io::Streams;
        self.settings.io = Some(match io {
            Io::Caller => settings::Io::Caller,
            Io::Rows | Io::Streams => settings::Io::Rows,
            _ => settings::Io::Arena,
        });
        self
    }

    /// Limits the scratch of convolutions.
    pub fn scratch_limit(mut self, bytes: usize) -> Self {
        self.settings.scratch_limit = Some(bytes as u64);
        self
    }

    /// Limits the turns that WHILE loops may take in one inference, unless the firmware sets another limit.
    pub fn loop_limit(mut self, turns: u32) -> Self {
        self.settings.loop_limit = Some(turns);
        self
    }

    /// Sets what reading a byte of the model costs.
    pub fn model_cost(mut self, cost: u32) -> Self {
        self.settings.model_cost = Some(cost);
        self
    }

    /// As [`arenite::Builder::cache`].
    pub fn cache(mut self, bytes: usize, line: usize) -> Self {
        let [bytes, line] = [bytes, line].map(|it| it.try_into().unwrap_or(u32::MAX));
        self.settings.cache = Some(settings::Cache { bytes, line });
        self
    }

    /// As [`arenite::Hint::tensor`].
    pub fn place_tensor(self, index: usize, memory: Tier) -> Self {
        self.place(Target::Tensor(index), memory)
    }

    /// As [`arenite::Hint::tensor_named`].
    pub fn place_tensor_named(self, name: &str, memory: Tier) -> Self {
        self.place(Target::TensorNamed(name.into()), memory)
    }

    /// As [`arenite::Hint::operator`].
    pub fn place_operator(self, index: usize, memory: Tier) -> Self {
        self.place(Target::Operator(index), memory)
    }

    /// As [`arenite::Hint::category`].
    pub fn place_category(self, category: Category, memory: Tier) -> Self {
        self.place(Target::Category(category.name().into()), memory)
    }

    fn place(mut self, target: Target, memory: Tier) -> Self {
        self.settings.hints.push(Placement { target, memory: memory.index() as u8 });
        self
    }

    /// Fixes the shape of an input whose axes the file leaves open. A free batch is otherwise 1.
    pub fn input_shape(mut self, input: usize, shape: &[u32]) -> Self {
        self.choices.shapes.push((InputName::Position(input), shape.into()));
        self
    }

    /// Runs this [signature](Model::signatures), instead of the first subgraph.
    pub fn signature(mut self, name: &str) -> Self {
        self.choices.signature = Some(name.into());
        self
    }

    /// Keeps a tensor of the main subgraph readable after each inference.
    pub fn keep(mut self, tensor: usize) -> Self {
        self.settings.kept.push(tensor);
        self
    }

    /// Feeds an output back as an input of the next inference.
    pub fn feedback(mut self, output: usize, input: usize) -> Self {
        self.settings.feedback.push((output, input));
        self
    }

    /// As [`Builder::slide`](arenite::Builder::slide).
    pub fn slide(mut self, values: usize) -> Self {
        self.settings.slide = Some(values.try_into().unwrap_or(u32::MAX));
        self
    }

    /// Makes the smallest and fastest file for the backend, which only arenite runs. Its answers
    /// stay the same for every input.
    ///
    /// Channels that are proved constant are folded away, weights are packed for the backend's
    /// loops, and names and metadata are dropped. The file can be prepared again for any backend,
    /// and stays slim.
    ///
    /// ```
    /// use arenite::kernels::CortexMDsp;
    /// use arenite_prepare::Preparation;
    ///
    /// let file = std::fs::read("shapes.tflite")?;
    /// let slim = Preparation::new(&file).backend(&CortexMDsp).slim().prepare()?;
    /// assert!(slim.bytes().len() < file.len());
    /// assert!(slim.savings().is_some_and(|saved| saved.packed_layers > 0));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn slim(mut self) -> Self {
        self.settings.slim = true;
        self
    }

    /// Compiles the model, and has `arenite-check` prove the program right.
    ///
    /// If the file leaves shapes open, or has lists, composites or types that no kernel takes, it is
    /// first rewritten with fixed shapes and standard operators.
    ///
    /// # Errors
    /// If the model is unsupported or does not fit, or a choice cannot be kept.
    pub fn prepare(self) -> Result<Prepared, Error> {
        let stored = Settings::stored_in(Model::new(self.file)?)?;
        let had_changed = stored.as_ref().is_some_and(|(_, found)| found.len() == self.file.len());
        let (stored, original) = stored.unwrap_or((Settings::default(), self.file));
        let settings =
            Settings { backend: Some(self.backend.name().into()), ..self.settings }.or(stored);
        if settings.memories.len() > limits::MEMORIES {
            return Err(arenite::Error::Memories.into());
        }
        let resolved = resolve(Model::new(original)?, &self.choices)?;
        let original = resolved.as_deref().unwrap_or(original);
        let rewrite = || {
            let (model, earlier) = (Model::new(original)?, Savings::of(Model::new(self.file)?));
            slim::rewrite(model, earlier, self.backend, self.custom_operators, &settings)
        };
        let (slim, saved) = settings.slim.then(rewrite).transpose()?.unzip();
        let original = slim.as_deref().unwrap_or(original);
        let (model, heap, mut program) = (Model::new(original)?, Heap::new(), Vec::new());
        let arena = HostMemory::join(
            settings.memories().iter().map(|memory| HostMemory::described(&heap, memory)),
        );
        let builder = Interpreter::builder(model)
            .backend(self.backend)
            .custom_operators(self.custom_operators);
        let needs = settings.configure(builder, |builder| {
            let room = &mut program;
            let workspace = &mut HostMemory::unbounded(&heap);
            let written = internals::write_program(&builder, &arena, workspace, move |bytes| {
                room.resize(bytes, 0);
                room
            });
            let needs = written.map_err(|cause| explained(cause, model, &builder, &settings))?;
            arenite_check::check_stored(&builder, &program).map_err(Error::miscompiled)?;
            Ok::<_, Error>(needs)
        })?;

        let entries = [
            (stored::METADATA, &settings.record(original, saved)[..]),
            (internals::PROGRAM_METADATA, &program),
        ];
        let mut bytes = vec![0; model.write_front(&entries, &mut [])?];
        model.write_front(&entries, &mut bytes)?;
        bytes.extend_from_slice(original);
        if slim.is_none() {
            bytes.extend(archive::corrected_directory(&bytes).unwrap_or_default());
        }
        let mut operators = source::operator_set_source(model, "Operators");
        operators.extend(source::exact_set_source(Model::new(&bytes)?, "ExactOperators"));
        Ok(Prepared { bytes, needs, operators, backend: self.backend.name(), had_changed, saved })
    }
}

impl Settings {
    /// Starts to prepare `file` with these settings. The backend is not among them.
    pub fn preparation(self, file: &[u8]) -> Preparation<'_> {
        Preparation { settings: self, ..Preparation::new(file) }
    }
}

impl fmt::Debug for Preparation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Preparation").field("settings", &self.settings).finish_non_exhaustive()
    }
}

/// A `.tflite` file with a program in its metadata.
pub struct Prepared {
    bytes: Vec<u8>,
    needs: Needs,
    operators: String,
    backend: &'static str,
    had_changed: bool,
    saved: Option<Savings>,
}

impl Prepared {
    /// The file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// What it needs of the device's memories.
    pub fn needs(&self) -> Needs {
        self.needs
    }

    /// What it does without, if it is [slim](Preparation::slim).
    pub fn savings(&self) -> Option<Savings> {
        self.saved
    }

    /// Whether it was made from a prepared file whose model had changed since. Unless a tool made
    /// that change on purpose, this file holds a damaged model, with checksums that now fit it.
    pub fn model_had_changed(&self) -> bool {
        self.had_changed
    }

    /// Rust source that holds the file itself. It defines what [`write_module`](Self::write_module)
    /// does.
    pub fn rust_source(&self) -> String {
        source::module(&source::array(&self.bytes), &self.needs, &self.operators)
    }

    /// A header for C and C++ that holds the file as an aligned array, with its sizes and exactly
    /// what it has to link. Its names start with `name`, made an identifier.
    ///
    /// ```
    /// let prepared = arenite_prepare::Preparation::new(&std::fs::read("shapes.tflite")?).prepare()?;
    /// let header = prepared.c_header("shapes v2");
    /// assert!(header.contains("shapes_v2_file[SHAPES_V2_FILE_BYTES]"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn c_header(&self, name: &str) -> String {
        header::write(name, &self.bytes, &self.needs, self.backend)
    }

    /// Writes Rust source for `include!` at `path`, and the file beside it with the extension `tflite`.
    ///
    /// The source defines `MODEL`, `ARENA_BYTES` (the sum over the memories), `MEMORY_BYTES` (one
    /// size for each) and two [`OperatorSet`](arenite::OperatorSet)s: `Operators` runs any model
    /// with the same operators, and `ExactOperators` links only what this one file runs.
    ///
    /// # Errors
    /// If either cannot be written, or `path` itself has the extension `tflite`.
    pub fn write_module(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let failure = |path: &Path, source| Error::Write { path: path.into(), source };
        let file = std::path::absolute(path.with_extension("tflite"))
            .map_err(|error| failure(path, error))?;
        if path.extension() == file.extension() {
            let cause = io::Error::other("the model goes there; name the module with .rs");
            return Err(failure(path, cause));
        }
        let model = source::include(&file).map_err(|error| failure(&file, error))?;
        let source = source::module(&model, &self.needs, &self.operators);
        fs::write(&file, &self.bytes).map_err(|error| failure(&file, error))?;
        fs::write(path, source).map_err(|error| failure(path, error))
    }
}

impl fmt::Debug for Prepared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prepared")
            .field("bytes", &self.bytes.len())
            .field("needs", &self.needs)
            .finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_weight_does_not_pass_in_silence() {
        let once = Preparation::new(include_bytes!("../shapes.tflite")).prepare().unwrap();
        let twice = Preparation::new(once.bytes()).prepare().unwrap();
        assert!(!once.model_had_changed() && !twice.model_had_changed());
        let mut tensors = Model::new(once.bytes()).unwrap().main().tensors();
        let weights = tensors.find_map(|tensor| tensor.data().filter(|data| data.len() > 100));
        let mut flipped = once.bytes().to_vec();
        flipped[weights.unwrap().range().start] ^= 1;
        assert!(Preparation::new(&flipped).prepare().unwrap().model_had_changed());
    }

    #[test]
    fn each_kind_of_hint_moves_bytes_and_outlasts_preparing_again() {
        let file = include_bytes!("../shapes.tflite");
        let (graph, slow) = (Model::new(file).unwrap().main(), Tier::new(1));
        let input = graph.inputs().get(0).unwrap() as usize;
        let name = graph.tensor(input).unwrap().name().to_string();
        let two = || Preparation::new(file).memory("a", 1 << 20, None).memory("b", 1 << 20, None);
        assert_eq!(two().prepare().unwrap().needs().memory(slow), 0);
        for (hinted, least) in [
            (two().place_tensor(input, slow), 48 * 48),
            (two().place_tensor_named(&name, slow), 48 * 48),
            (two().place_operator(0, slow), 24 * 24),
            (two().place_category(Category::Activations, slow), 48 * 48),
        ] {
            let prepared = hinted.prepare().unwrap();
            assert!(prepared.needs().memory(slow) >= least, "{prepared:?}");
            assert_eq!(Preparation::new(prepared.bytes()).prepare().unwrap().bytes, prepared.bytes);
        }
    }

    #[test]
    fn a_choice_replaces_stored_streams_and_a_stored_hop() {
        let file = include_bytes!("../shapes.tflite");
        let bytes = |preparation: Preparation<'_>| preparation.prepare().unwrap().bytes;
        let streams = bytes(Preparation::new(file).io(Io::Streams));
        assert_eq!(bytes(Preparation::new(&streams)), streams);
        let rows = bytes(Preparation::new(file).io(Io::Rows));
        assert_eq!(bytes(Preparation::new(&streams).io(Io::Rows)), rows);
        let sliding = bytes(Preparation::new(file).slide(8 * 48));
        assert_eq!(bytes(Preparation::new(&sliding)), sliding);
        assert_eq!(bytes(Preparation::new(&sliding).slide(0)), bytes(Preparation::new(file)));
    }
}
