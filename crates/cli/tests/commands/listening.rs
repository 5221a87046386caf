//! `run` on WAV files.

use std::fs;

use arenite_host::files::npy::NpyReader;
use arenite_testkit::catalog::{custom, tensor};
use arenite_testkit::{Tensor, TensorType, bytes_of, values_of, whistle};

use crate::folder::Folder;

const INTEGERS: u16 = 1;
const FLOATS: u16 = 3;

/// With a chunk of odd length before the samples, as editors' notes make.
fn wav(encoding: u16, channels: u16, rate: u32, bits: u16, data: &[u8]) -> Vec<u8> {
    let chunk = |name: &[u8], body: &[u8]| {
        [name, &(body.len() as u32).to_le_bytes(), body, &[0][..body.len() % 2]].concat()
    };
    let block = channels * bits / 8;
    let format = [
        bytes_of(&[encoding as i16, channels as i16]),
        bytes_of(&[rate, rate * u32::from(block)]),
        bytes_of(&[block as i16, bits as i16]),
    ];
    let chunks = [chunk(b"fmt ", &format.concat()), chunk(b"note", b"odd"), chunk(b"data", data)];
    chunk(b"RIFF", &[b"WAVE", &chunks.concat()[..]].concat())
}

fn plain_wav(rate: u32, samples: &[i16]) -> Vec<u8> {
    wav(INTEGERS, 1, rate, 16, &bytes_of(samples))
}

const MANIFEST: &str = r#"{"type": "micro", "wake_word": "Whistle", "model": "whistle.tflite", "version": 2,
    "micro": {"probability_cutoff": 0.9, "sliding_window_size": 5, "feature_step_size": 10}}"#;

pub(crate) fn write_wake_word(folder: &Folder) {
    fs::write(folder.path("whistle.tflite"), whistle::model()).unwrap();
    fs::write(folder.path("whistle.json"), MANIFEST).unwrap();
    fs::write(folder.path("whistles.wav"), plain_wav(16_000, &whistle::sound(16_000))).unwrap();
}

fn wake_word() -> Folder {
    let folder = Folder::new();
    write_wake_word(&folder);
    folder
}

fn times(folder: &Folder, line: &str) -> Vec<f64> {
    let heard = &folder.json(line)["recordings"][0]["detections"];
    heard.as_array().unwrap().iter().map(|hit| hit["time"].as_f64().unwrap()).collect()
}

#[test]
fn a_wake_word_is_heard_once_at_any_rate() {
    let folder = wake_word();
    for rate in [8000, 16_000, 44_100, 48_000] {
        fs::write(folder.path("in.WAV"), plain_wav(rate, &whistle::sound(rate))).unwrap();
        let times = times(&folder, "run whistle.json -i in.WAV");
        assert!(matches!(times[..], [1.55..1.62]), "{rate}: {times:?}");
        let (_, notes) = folder.call("run whistle.json -i in.WAV", 0);
        assert_eq!(notes.contains("no sound above 4000 Hz"), rate == 8000, "{notes}");
    }
}

#[test]
fn each_file_starts_afresh_and_is_named() {
    let folder = wake_word();
    fs::write(folder.path("quiet.wav"), plain_wav(16_000, &[0; 100])).unwrap();
    let line = "run whistle.tflite --manifest whistle.json whistles.wav quiet.wav whistles.wav";
    let (out, notes) = folder.call(line, 0);
    let lines = Vec::from_iter(out.lines());
    assert!(lines[0].starts_with("whistles.wav: Whistle ") && lines[0] == lines[2], "{out}");
    assert_eq!(lines[1], "quiet.wav: nothing heard; the highest score is Whistle 0.008 at 0.05 s");
    assert!(notes.contains("silence is added"), "{notes}");
    // It is 2 of 255, with a float32's digits.
    assert_eq!(folder.json(line)["recordings"][1]["highest"]["score"], 0.007843138);
}

#[test]
fn flags_override_the_manifest() {
    let folder = wake_word();
    let times = |flags| times(&folder, &format!("run whistle.json -i whistles.wav {flags}"));
    assert_eq!(times("--cutoff 1"), [0.0; 0]);
    assert!(times("--average 1")[0] < times("")[0]);
    let repeated = times("--average 1 --hold-off 0.05");
    assert!((repeated[1] - repeated[0] - 0.06).abs() < 1e-9, "{repeated:?}");
}

#[test]
fn every_encoding_gives_the_same_samples() {
    let folder = Folder::echoing(Tensor::new(TensorType::Int16, &[1, 320]));
    let samples = Vec::from_iter((0..3200).map(|at: i32| (at * 37 % 256 * 256 - 32768) as i16));
    let each = |bytes: fn(i16) -> Vec<u8>| Vec::from_iter(samples.iter().flat_map(|&x| bytes(x)));
    let mut piped = plain_wav(16_000, &samples);
    let data_len = piped.len() - 2 * samples.len() - 4;
    [4, data_len].into_iter().for_each(|at| piped[at..at + 4].fill(0xff));
    for file in [
        piped,
        wav(INTEGERS, 1, 16_000, 8, &each(|x| vec![(x >> 8) as u8 ^ 0x80])),
        wav(
            INTEGERS,
            2,
            16_000,
            16,
            &each(|x| if x == i16::MIN { bytes_of(&[x, x]) } else { bytes_of(&[x - 9, x + 9]) }),
        ),
        wav(INTEGERS, 1, 16_000, 24, &each(|x| vec![0, 0, (x >> 8) as u8])),
        wav(INTEGERS, 1, 16_000, 32, &each(|x| bytes_of(&[i32::from(x) << 16]))),
        wav(FLOATS, 1, 16_000, 32, &each(|x| bytes_of(&[f32::from(x) / 32768.0]))),
        wav(FLOATS, 1, 16_000, 64, &each(|x| (f64::from(x) / 32768.0).to_le_bytes().into())),
    ] {
        fs::write(folder.path("in.wav"), &file).unwrap();
        folder.call("run echo.tflite --front-end none -i in.wav -o out.npy", 0);
        assert_eq!(NpyReader::open(&folder.path("out.npy")).unwrap().shape(), [10, 1, 320]);
        assert!(values_of::<i16>(&folder.tail("out.npy", 6400)) == samples, "{:?}", &file[..44]);
    }
}

#[test]
fn a_model_without_state_sees_the_latest_frames_of_its_preprocessor() {
    let folder = Folder::echoing(Tensor::new(TensorType::Int16, &[1, 2, 4]));
    let line = tensor(TensorType::Int16, &[4]).plain();
    let delay = custom("SignalDelay", &[("delay_length", 1.0)], [line.clone()], line);
    fs::write(folder.path("delay.tflite"), delay.build().model).unwrap();
    fs::write(folder.path("in.wav"), plain_wav(1000, &[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]))
        .unwrap();
    let flags = "--preprocessor delay.tflite --sample-rate 1000 --step 3";
    folder.call(&format!("run echo.tflite {flags} -i in.wav -o out.npy"), 0);
    assert_eq!(NpyReader::open(&folder.path("out.npy")).unwrap().shape(), [2, 1, 2, 4]);
    let frames = [[0, 1, 2, 3], [4, 4, 5, 6], [4, 4, 5, 6], [7, 7, 8, 9]];
    assert_eq!(values_of::<i16>(&folder.tail("out.npy", 32)), frames.concat());
}

#[test]
fn a_damaged_header_is_refused_or_read() {
    let (folder, file) = (wake_word(), plain_wav(16_000, &[1000; 800]));
    let mut refused = 0;
    for (at, byte) in (4..56).flat_map(|at| [(at, 0), (at, 0xff)]) {
        let mut file = file.clone();
        file[at] = byte;
        fs::write(folder.path("in.wav"), file).unwrap();
        let status = folder.command("run whistle.json -i in.wav").output().unwrap().status;
        assert!(matches!(status.code(), Some(0 | 1)), "{byte} at {at}: {status}");
        refused += usize::from(!status.success());
    }
    assert!(refused > 20, "{refused}");
}

#[test]
fn a_recording_that_is_cut_short_is_heard_with_a_warning() {
    let folder = wake_word();
    let file = plain_wav(16_000, &whistle::sound(16_000));
    fs::write(folder.path("in.wav"), &file[..64_001]).unwrap();
    let (out, notes) = folder.call("run whistle.json -i in.wav", 0);
    assert!(out.starts_with("Whistle") && notes.contains("cut short"), "{out} {notes}");
}

#[test]
fn a_clip_of_one_window_is_heard_with_its_own_score() {
    let folder = Folder::echoing(Tensor::new(TensorType::Float32, &[1, 2]));
    fs::write(folder.path("in.wav"), plain_wav(1000, &[8192, 28_672])).unwrap();
    fs::write(folder.path("words.txt"), "stop\ngo\n").unwrap();
    let line = "run echo.tflite --front-end none --sample-rate 1000 --step 1 --labels words.txt";
    assert_eq!(folder.call(&format!("{line} in.wav"), 0).0, "go 0.878 at 0.00 s\n");

    fs::write(folder.path("in.wav"), plain_wav(1000, &[8192, -8192])).unwrap();
    assert!(folder.refusal(&format!("{line} in.wav")).contains("-0.25, which is no probability"));
}

#[test]
fn refusals_name_their_cause() {
    let folder = wake_word();
    let files = [
        ("text.wav", b"not a sound".to_vec()),
        ("empty.wav", plain_wav(16_000, &[])),
        ("slow.wav", plain_wav(10, &[0; 10])),
        ("nan.wav", wav(FLOATS, 1, 16_000, 32, &bytes_of(&[f32::NAN]))),
        ("moved.json", MANIFEST.replace("whistle.tflite", "gone.tflite").into()),
        ("new.json", MANIFEST.replace("\"version\": 2", "\"version\": 3").into()),
        ("other.json", "{}".into()),
    ];
    files.iter().for_each(|(name, bytes)| fs::write(folder.path(name), bytes).unwrap());
    for (line, cause) in [
        ("whistle.json -i text.wav", "not a WAV file"),
        ("whistle.json -i empty.wav", "no samples"),
        ("whistle.json -i slow.wav", "10 Hz"),
        ("whistle.json -i nan.wav", "NaN"),
        ("whistle.json", "nothing to listen to"),
        ("moved.json -i whistles.wav", "gone.tflite is missing"),
        ("new.json -i whistles.wav", "version is 3"),
        ("other.json -i whistles.wav", "no ESPHome manifest"),
        ("whistle.json -i whistles.wav --step 31", "cannot be 496 samples apart"),
        ("whistle.json -i whistles.wav --average 65", "1 to 64"),
        ("whistle.json -i whistles.wav --sample-rate 8000", "takes 16,000 Hz"),
        ("whistle.json -i whistles.wav --boxes", "do not apply to sound"),
        ("model.tflite -i whistles.wav", "not frames of 40 features"),
    ] {
        let message = folder.refusal(&format!("run {line}"));
        assert!(message.contains(cause), "{line}: {message}");
    }
}
