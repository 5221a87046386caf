//! From a file and options to a loaded model, or to the error that names the cause.

use std::io::ErrorKind;

use arenite::{Tier, limits, model};
use arenite_host::{
    Error, FileError, Goal, LoadedModel, ModelFile, Options, Purpose, Setup, Target,
};

use crate::sample::{self, with_memories};

#[test]
fn a_c_array_is_the_same_model_as_its_file() {
    let file = sample::file();
    let source = format!("const unsigned char m[] = {:?};", file.model().bytes());
    let source = source.replace("= [", "= {").replace("];", "};");
    let array = ModelFile::from_bytes(source.into()).unwrap();
    assert_eq!(array.model().bytes(), file.model().bytes());
    assert_eq!((array.is_source(), file.is_source()), (true, false));
}

#[test]
fn a_missing_file_differs_from_a_damaged_one() {
    let missing = ModelFile::open(sample::path("missing.tflite")).unwrap_err();
    assert!(matches!(
        missing,
        Error::Read { cause: FileError::Io(cause), .. } if cause.kind() == ErrorKind::NotFound
    ));
    let cut = ModelFile::from_bytes(sample::file().model().bytes()[..1000].into()).unwrap_err();
    assert!(matches!(cut, Error::NotAModel(FileError::Model(model::Error::Structure { .. }))));
    let text = ModelFile::open(sample::path("labels.txt")).unwrap_err();
    assert!(text.to_string().contains("labels.txt: this is text, not a .tflite model"), "{text}");
}

#[test]
fn impossible_options_each_have_their_variant() {
    let refusal = |options: Options| sample::load(&options).unwrap_err();
    let too_many = [("a", 1); limits::MEMORIES + 1];
    assert!(matches!(refusal(with_memories(&too_many)), Error::TooManyMemories));
    assert!(matches!(refusal(with_memories(&[("a", 1); 2])), Error::DuplicateMemory { .. }));
    assert!(matches!(refusal(with_memories(&[("a", u64::MAX)])), Error::NoRoomForMemory { .. }));
    let hints = vec![(Target::Tensor(0), "sram".into())];
    assert!(matches!(
        refusal(Options { hints, ..Options::default() }),
        Error::UnknownMemory { .. }
    ));
    let backend = Some("gpu".into());
    assert!(matches!(
        refusal(Options { backend, ..Options::default() }),
        Error::UnknownBackend { .. }
    ));
}

#[test]
fn a_memory_that_is_too_small_is_named_with_the_size_that_would_do() {
    let least = |size| Options { goal: Some(Goal::Ram), ..with_memories(&[("sram", size)]) };
    let needed = sample::load(&least(1 << 20)).unwrap().needs().total() as u64;
    assert_eq!(sample::load(&least(needed)).unwrap().needs().total() as u64, needed);
    for size in [16, needed - 1] {
        assert_eq!(
            sample::load(&least(size)).unwrap_err().to_string(),
            format!("memory \"sram\" has {size} bytes, and the model needs {needed}; enlarge it")
        );
    }
}

#[test]
fn a_backend_for_another_processor_is_measured_and_emulated_but_never_timed() {
    let options = Options { backend: Some("cortex-m-mve".into()), ..Options::default() };
    let setup = |purpose| Setup::new(sample::file(), &options, purpose);
    assert_eq!(setup(Purpose::Measure).unwrap().backend().name(), "cortex-m-mve");
    assert!(matches!(setup(Purpose::Run), Err(Error::ForeignBackend { name: "cortex-m-mve" })));

    let prepared = setup(Purpose::Prepare).unwrap().prepare().unwrap();
    let file = ModelFile::from_bytes(prepared.bytes().into()).unwrap();
    let setup = |purpose| Setup::new(file.clone(), &Options::default(), purpose);
    assert_eq!(setup(Purpose::Run).unwrap().backend().name(), "cortex-m-mve");
    assert!(matches!(setup(Purpose::Time), Err(Error::CannotTime { backend: "cortex-m-mve" })));
}

#[test]
fn a_prepared_file_completes_the_options_and_only_preparing_may_change_them() {
    let options = with_memories(&[("sram", 4000), ("psram", 1 << 20)]);
    let prepared =
        Setup::new(sample::file(), &options, Purpose::Prepare).unwrap().prepare().unwrap();
    let file = ModelFile::from_bytes(prepared.bytes().into()).unwrap();

    let setup = Setup::new(file.clone(), &Options::default(), Purpose::Run).unwrap();
    assert!(setup.is_prepared() && setup.settings().memories == options.memories);
    let needs = LoadedModel::new(&setup).unwrap().needs();
    assert_eq!(needs.memory(Tier::new(1)), prepared.needs().memory(Tier::new(1)));

    let least = Options { goal: Some(Goal::Ram), ..Options::default() };
    let setup = |purpose| Setup::new(file.clone(), &least, purpose);
    assert!(matches!(setup(Purpose::Run), Err(Error::Conflict { flag: "--goal" })));
    assert_eq!(setup(Purpose::Prepare).unwrap().settings().goal, Some(Goal::Ram));
}
