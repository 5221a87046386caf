//! A seeded network with seeded options, and a way to run it.

use std::mem::MaybeUninit;

use arenite::{
    Arena, Builder, Error, Feedback, Goal, Input, Interpreter, Io, Model, Output, Progress, Single,
    TensorType, Tier, Tiered,
};
use arenite_prepare::Preparation;
use arenite_testkit::Network;
use fastrand::Rng;

use crate::branching;

/// Enough for any network here.
pub(crate) const PLENTY: usize = 1 << 18;
const LOOP_LIMIT: u32 = 200;

/// Each output and kept tensor of each inference.
pub(crate) type Answers = Vec<Vec<u8>>;

pub(crate) struct Subject {
    pub file: Vec<u8>,
    pub io: Io,
    pub goal: Goal,
    pub kept: Vec<usize>,
    /// Nothing, or the first output into the last input.
    feedback: Vec<Feedback>,
}

impl Subject {
    /// One in three has control flow.
    pub(crate) fn new(seed: u64) -> Self {
        let random = &mut Rng::with_seed(seed);
        let branches = seed.is_multiple_of(3);
        let file = if branches { branching::network(seed) } else { Network::random(seed, 9) };
        let main = Model::new(&file).unwrap().main();
        let made = main.operators().flat_map(|operator| operator.outputs().iter());
        let is_image = |&id: &usize| main.tensor(id).unwrap().element_type() == TensorType::Int8;
        let kept = made.map(|id| id as usize).filter(is_image).filter(|_| random.u8(..16) == 0);
        let kept = kept.collect();
        let feedback = Vec::from_iter((branches && random.bool()).then(|| Feedback::new(0, 2)));
        let io = [Io::Arena, Io::Arena, Io::Caller, Io::Rows][random.usize(..4)];
        let goal = if random.bool() { Goal::Ram } else { Goal::Speed };
        Self { file, io, goal, kept, feedback }
    }

    /// A file with the options under which it streams the most.
    pub(crate) fn streaming(file: Vec<u8>) -> Self {
        Self { file, io: Io::Caller, goal: Goal::Ram, kept: Vec::new(), feedback: Vec::new() }
    }

    pub(crate) fn builder(&self) -> Builder<'_, '_> {
        let builder = Interpreter::builder(Model::new(&self.file).unwrap()).loop_limit(LOOP_LIMIT);
        builder.io(self.io).goal(self.goal).keep(&self.kept).feedback(&self.feedback)
    }

    /// The file prepared for a fast memory of some bytes, and a slow one with plenty.
    pub(crate) fn prepare(&self, fast: usize) -> Vec<u8> {
        let mut preparation = Preparation::new(&self.file).io(self.io).goal(self.goal);
        preparation = self.kept.iter().fold(preparation, |all, &tensor| all.keep(tensor));
        preparation = self.feedback.iter().fold(preparation, |all, _| all.feedback(0, 2));
        let memories = preparation.memory("fast", fast, None).memory("slow", PLENTY, None);
        memories.loop_limit(LOOP_LIMIT).prepare().unwrap().bytes().to_vec()
    }

    /// The least activations that it runs in.
    pub(crate) fn least_bytes(&self) -> usize {
        with_memories([PLENTY], |arena| {
            self.builder().goal(Goal::Ram).build(arena).unwrap().needs().activations(Tier::FASTEST)
        })
    }

    /// Runs three inferences, which take both ways at a branch, and of which the last pauses often.
    pub(crate) fn answers(&self, loaded: &mut Interpreter<'_, '_>) -> Result<Answers, Error> {
        let (random, mut answers) = (&mut Rng::with_seed(0), Vec::new());
        let main = Model::new(&self.file).unwrap().main();
        for (flag, work) in [(1, u64::MAX), (0, u64::MAX), (1, 300)] {
            let tensors = main.inputs().iter().map(|id| main.tensor(id as usize).unwrap());
            let inputs = tensors.map(|tensor| match tensor.element_type() {
                TensorType::Bool => vec![flag],
                _ => (0..tensor.byte_count()).map(|_| random.u8(..)).collect(),
            });
            answers.extend(self.infer(loaded, &inputs.collect::<Vec<_>>(), work)?);
            for &tensor in &self.kept {
                answers.push(loaded.kept_bytes(tensor)?.to_vec());
            }
        }
        Ok(answers)
    }

    fn infer(
        &self,
        loaded: &mut Interpreter<'_, '_>,
        values: &[Vec<u8>],
        work: u64,
    ) -> Result<Answers, Error> {
        let row_bytes = (0..values.len()).map(|index| Ok(loaded.input_info(index)?.row_bytes()));
        let row_bytes = row_bytes.collect::<Result<Vec<_>, Error>>()?;
        let input = |index: usize| {
            let is_fed_back = index == 2 && !self.feedback.is_empty();
            let is_left_out = is_fed_back || row_bytes[index].is_some();
            if is_left_out { Input::none() } else { Input::bytes(&values[index]) }
        };
        let inputs: Vec<_> = (0..values.len()).map(input).collect();
        let room = |index| Ok(vec![0x5a; loaded.output_info(index)?.bytes()]);
        let mut results =
            (0..loaded.output_count()).map(room).collect::<Result<Answers, Error>>()?;
        let mut outputs: Vec<_> = results.iter_mut().map(|bytes| Output::bytes(bytes)).collect();
        let mut inference = loaded.start(&inputs, &mut outputs)?;
        loop {
            match inference.step(work)? {
                Progress::Done => return Ok(results),
                Progress::NeedsRow { input, row, .. } => {
                    let row = values[input].chunks(row_bytes[input].unwrap_or(1)).nth(row);
                    inference.push_row(input, Input::bytes(row.unwrap_or_default()))?;
                }
                _ => {}
            }
        }
    }
}

/// Lends an arena with memories of some sizes.
pub(crate) fn with_memories<const N: usize, R>(
    sizes: [usize; N],
    f: impl for<'b> FnOnce(&mut dyn Arena<'b>) -> R,
) -> R {
    let mut buffers = sizes.map(|size| Box::<[u8]>::new_uninit_slice(size + 16));
    let memories = buffers.each_mut().map(|buffer| {
        let skipped = buffer.as_ptr().addr().wrapping_neg() % 16;
        let size = buffer.len() - 16;
        let memory: &mut [MaybeUninit<u8>] = &mut buffer[skipped..][..size];
        Single::new(memory)
    });
    f(&mut Tiered::new(memories))
}
