use arenite::arena::lend;
use arenite::internals::PROGRAM_METADATA;
use arenite::kernels::Reference;
use arenite::plan::Linear;
use arenite::{
    Arena, Backend, Builder, Error, Input, Interpreter, Model, Needs, OperatorSet, Output,
    Progress, Single, Tiered,
};

pub(crate) const SHAPES: &[u8] = include_bytes!("../../../../models/shapes/model.tflite");
pub(crate) const PLENTY: usize = 1 << 22;

pub(crate) type Tensors = Vec<Vec<u8>>;

/// The ways to load, with every program that is compiled put through the checker.
pub(crate) trait Checked<'model, B> {
    fn build_checked<'buf>(self, arena: &mut dyn Arena<'buf>) -> Loaded<'model, 'buf, B>;

    fn build_checked_with_planning<'buf>(
        self,
        arena: &mut dyn Arena<'buf>,
        planning: &mut dyn Arena<'_>,
    ) -> Loaded<'model, 'buf, B>;
}

type Loaded<'model, 'buf, B> = Result<Interpreter<'model, 'buf, B>, Error>;

impl<'model, B: Backend + Clone, S: OperatorSet + Clone> Checked<'model, B>
    for Builder<'model, '_, B, S>
{
    fn build_checked<'buf>(self, arena: &mut dyn Arena<'buf>) -> Loaded<'model, 'buf, B> {
        self.clone().build(arena).inspect(|loaded| check(&self, loaded))
    }

    fn build_checked_with_planning<'buf>(
        self,
        arena: &mut dyn Arena<'buf>,
        planning: &mut dyn Arena<'_>,
    ) -> Loaded<'model, 'buf, B> {
        self.clone().build_with_planning(arena, planning).inspect(|loaded| check(&self, loaded))
    }
}

fn check<B: Backend, S: OperatorSet>(
    builder: &Builder<'_, '_, B, S>,
    loaded: &Interpreter<'_, '_, B>,
) {
    // Preparing has checked a stored program, against the original model.
    if loaded.model().metadata(PROGRAM_METADATA).is_none() {
        arenite_check::check_loaded(builder, loaded).unwrap_or_else(|error| panic!("{error}"));
    }
}

/// The number of seeds that a property tries. `ARENITE_SEEDS` asks for more.
pub(crate) fn seeds(default: u64) -> std::ops::Range<u64> {
    0..std::env::var("ARENITE_SEEDS").map_or(default, |count| count.parse().unwrap())
}

/// Lends an arena of up to four memories that are full of junk, and checks the bytes around them.
pub(crate) fn with_memories<R>(
    sizes: &[usize],
    f: impl for<'b> FnOnce(&mut dyn Arena<'b>) -> R,
) -> R {
    const GUARD: usize = 32;
    let mut bytes = vec![0; sizes.iter().map(|size| size + 2 * GUARD).sum::<usize>() + 2 * GUARD];
    let pattern = |at: usize| (at as u8).wrapping_mul(167) ^ 0x5b;
    bytes.iter_mut().enumerate().for_each(|(at, byte)| *byte = pattern(at));
    let (base, mut rest, mut guards, mut memories) =
        (bytes.as_ptr().addr(), &mut bytes[..], Vec::new(), Vec::new());
    for &size in sizes.iter().chain(&[0]) {
        let (guard, tail) = rest.split_at_mut(GUARD + rest.as_ptr().addr().wrapping_neg() % 16);
        let (memory, tail) = tail.split_at_mut(size);
        guards.push(guard);
        memories.push(memory);
        rest = tail;
    }
    let result = match &mut memories[..sizes.len()] {
        [a] => lend(a, |a| f(&mut Single::new(a))),
        [a, b] => lend(a, |a| lend(b, |b| f(&mut Tiered::new([Single::new(a), Single::new(b)])))),
        [a, b, c] => {
            lend(a, |a| lend(b, |b| lend(c, |c| f(&mut Tiered::new([a, b, c].map(Single::new))))))
        }
        [a, b, c, d] => lend(a, |a| {
            lend(b, |b| {
                lend(c, |c| lend(d, |d| f(&mut Tiered::new([a, b, c, d].map(Single::new)))))
            })
        }),
        _ => unreachable!(),
    };
    for guard in guards {
        let start = guard.as_ptr().addr() - base;
        assert!(
            guard.iter().enumerate().all(|(at, &byte)| byte == pattern(start + at)),
            "a guard byte changed"
        );
    }
    result
}

pub(crate) fn used(arena: &dyn Arena<'_>) -> usize {
    (0..).map_while(|index| arena.memory(index)).map(|memory| memory.used()).sum()
}

/// The needs in one memory that has plenty of room.
pub(crate) fn needs<B: Backend>(builder: &Builder<'_, '_, B>) -> Needs {
    let scratch = builder.load_bytes().unwrap();
    let heap = arenite_prepare::host::Heap::new();
    let arena = arenite_prepare::host::HostMemory::unbounded(&heap);
    with_memories(&[scratch], |workspace| builder.needs(&arena, workspace)).unwrap()
}

pub(crate) fn noise(model: Model<'_>, seed: u64) -> Tensors {
    let mut random = fastrand::Rng::with_seed(seed);
    let bytes = model
        .main()
        .inputs()
        .iter()
        .map(|index| model.main().tensor(index as usize).unwrap().byte_count());
    bytes.map(|bytes| (0..bytes).map(|_| random.u8(..)).collect()).collect()
}

/// Runs `work` multiply-adds at a time, pushing whatever can be pushed. Unless `work` is odd, it
/// takes in pieces whatever can come so.
pub(crate) fn infer<B: Backend>(
    model: &mut Interpreter<'_, '_, B>,
    inputs: &Tensors,
    work: u64,
) -> Result<Tensors, Error> {
    let rows: Vec<_> =
        (0..inputs.len()).map(|index| model.input_info(index).unwrap().row_bytes()).collect();
    let given: Vec<_> = inputs
        .iter()
        .zip(&rows)
        .map(|(bytes, row)| row.map_or(Input::bytes(bytes), |_| Input::none()))
        .collect();
    let mut results: Tensors = (0..model.output_count())
        .map(|index| vec![0xa5; model.output_info(index).unwrap().bytes()])
        .collect();
    let is_pieced: Vec<_> = (0..results.len())
        .map(|index| work.is_multiple_of(2) && model.output_info(index).unwrap().has_pieces())
        .collect();
    let mut outputs: Vec<_> = (results.iter_mut().zip(&is_pieced))
        .map(|(bytes, &is_pieced)| Output::bytes(if is_pieced { &mut [] } else { bytes }))
        .collect();
    let (mut inference, mut pieces) = (model.start(&given, &mut outputs)?, Vec::new());
    loop {
        match inference.step(work)? {
            Progress::Done => break,
            Progress::NeedsRow { input, row, .. } => {
                let bytes = inputs[input].chunks(rows[input].unwrap()).nth(row).unwrap_or_default();
                inference.push_row(input, Input::bytes(bytes))?;
            }
            Progress::Piece => {
                let piece = inference.piece().unwrap();
                pieces.push((piece.output, piece.offset, piece.bytes.to_vec()));
            }
            _ => {}
        }
    }
    pieces.sort();
    for (index, result) in results.iter_mut().enumerate().filter(|&(index, _)| is_pieced[index]) {
        result.clear();
        for (_, offset, bytes) in pieces.iter().filter(|piece| piece.0 == index) {
            assert_eq!(*offset, result.len(), "pieces overlap, or leave a gap");
            result.extend(bytes);
        }
    }
    assert!(pieces.iter().all(|piece| is_pieced[piece.0]));
    Ok(results)
}

/// The reference kernels' answers, layer by layer, with every tensor kept in a place of its own.
pub(crate) fn expected(model: Model<'_>, inputs: &Tensors) -> Tensors {
    let outputs = model.main().operators().flat_map(|operator| operator.outputs().iter());
    let every: Vec<_> =
        outputs.chain(model.main().inputs().iter()).map(|index| index as usize).collect();
    let builder = Interpreter::builder(model)
        .backend(&Reference as &dyn Backend)
        .planner(&Linear)
        .keep(&every);
    with_memories(&[needs(&builder).total()], |arena| {
        let mut model = builder.build_checked(arena).unwrap();
        assert!(model.audit().segments().all(|segment| segment.steps().count() == 1));
        infer(&mut model, inputs, u64::MAX).unwrap()
    })
}
