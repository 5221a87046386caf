//! Files of tensors.

use std::fs;
use std::sync::Mutex;

use arenite_host::files::{Conversion, InputFiles, OutputFiles, npy::NpyReader};
use arenite_host::{Error, FileError, Frame, Interface, Options, Reset};

use crate::sample;

const PLAIN: Conversion = Conversion::new(|note| panic!("{note}"));

#[test]
fn a_sequence_goes_from_one_array_to_another_which_appears_at_the_end() {
    let (folder, mut model) =
        (tempfile::tempdir().unwrap(), sample::load(&Options::default()).unwrap());
    let (paths, interface) = ([folder.path().join("scores.npy")], model.interface().clone());
    let mut inputs = InputFiles::open(&[sample::path("input0.npy")], model.model(), PLAIN).unwrap();
    let mut outputs = OutputFiles::create(&paths, &interface, &inputs).unwrap();
    model.run_files(&mut inputs, Reset::Never, None, |frame, _| outputs.write(frame)).unwrap();
    assert!(!paths[0].exists());
    outputs.commit().unwrap();

    let (mut array, mut scores) = (NpyReader::open(&paths[0]).unwrap(), [0; 25]);
    array.read(&mut scores).unwrap();
    assert_eq!(array.shape(), [5, 1, 5]);
    assert_eq!(scores[..], (0..5).flat_map(sample::answer).collect::<Vec<_>>());
}

#[test]
fn the_caller_is_told_how_a_picture_was_read() {
    static NOTES: Mutex<String> = Mutex::new(String::new());
    let conversion = Conversion { notify: |note| NOTES.lock().unwrap().push_str(note), ..PLAIN };
    let (file, paths) = (sample::file(), ["ring.png", "cross.png"].map(sample::path));
    let interface = Interface::of_model(file.model());
    let mut inputs = InputFiles::open(&paths, file.model(), conversion).unwrap();
    let mut frame = Frame::new(&interface).unwrap();
    for (set, class) in [4, 3].into_iter().enumerate() {
        let origin = inputs.read(&mut frame, &interface).unwrap();
        assert_eq!((origin.set, &frame.inputs[0]), (set, &sample::input(class)));
    }
    assert_eq!(
        NOTES.lock().unwrap().matches("grey; black to white is stored -128 to 127").count(),
        1
    );
}

#[test]
fn a_refusal_has_the_position_of_the_input_and_the_place_in_its_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("input.csv");
    fs::write(&path, "1,2\n3,x\n").unwrap();
    let open = |paths: &[_]| InputFiles::open(paths, sample::file().model(), PLAIN).unwrap_err();
    assert!(matches!(open(&["-".into(), "-".into()]), Error::StandardInputTwice));
    assert!(matches!(
        open(&[path]),
        Error::Input { position: 0, cause: FileError::Contents(text), .. }
            if text.starts_with("line 2, column 2: ")
    ));
}
