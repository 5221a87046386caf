//! What every later release keeps: the flags, the JSON keys, and the files of format version 1.
//!
//! `ARENITE_BLESS=1` adds new flags and keys to their lists. Nothing is ever taken out.

use std::collections::BTreeSet;
use std::path::Path;
use std::{env, fs};

use arenite::{Model, internals::PROGRAM_METADATA};
use serde_json::Value;

use crate::folder::Folder;
use crate::{boxes, listening};

fn promised(name: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/promised").join(name)
}

fn assert_kept(name: &str, present: BTreeSet<String>) {
    let listed: BTreeSet<_> =
        fs::read_to_string(promised(name)).unwrap().lines().map(String::from).collect();
    assert_eq!(listed.difference(&present).collect::<Vec<_>>(), [""; 0], "these were promised");
    if env::var_os("ARENITE_BLESS").is_some() {
        fs::write(promised(name), present.into_iter().map(|line| line + "\n").collect::<String>())
            .unwrap();
    } else {
        assert_eq!(present.difference(&listed).collect::<Vec<_>>(), [""; 0], "these are new");
    }
}

#[test]
fn the_flags_stay() {
    let mut flags = BTreeSet::new();
    for command in arenite_cli::command().get_subcommands() {
        for argument in command.get_arguments() {
            let short = argument.get_short().map(|short| format!("-{short}"));
            let names: Vec<_> = argument
                .get_long()
                .map(|long| format!("--{long}"))
                .into_iter()
                .chain(short)
                .collect();
            let name = format!(
                "{} {}",
                command.get_name(),
                names.first().map_or(argument.get_id().as_str(), String::as_str)
            );
            flags.extend(
                argument
                    .get_possible_values()
                    .iter()
                    .filter(|_| argument.get_action().takes_values())
                    .map(|value| format!("{name} {}", value.get_name())),
            );
            flags.extend(
                names.iter().skip(1).map(|short| format!("{name} ({short})")).chain([name.clone()]),
            );
        }
    }
    assert_kept("flags.txt", flags);
}

fn collect_keys(path: &str, value: &Value, keys: &mut BTreeSet<String>) {
    match value {
        Value::Array(items) => {
            items.iter().for_each(|item| collect_keys(&format!("{path}[]"), item, keys))
        }
        Value::Object(fields) => fields.iter().for_each(|(key, field)| {
            keys.insert(format!("{path}.{key}"));
            collect_keys(&format!("{path}.{key}"), field, keys);
        }),
        _ => {}
    }
}

#[test]
fn the_json_keys_stay() {
    let (folder, mut keys) = (Folder::new(), BTreeSet::new());
    fs::copy(promised("version-1/two-memories.tflite"), folder.path("old.tflite")).unwrap();
    boxes::write_detector(&folder, &[1, 63, 7], &boxes::yolo_v5(1.0));
    listening::write_wake_word(&folder);
    for line in [
        "audit model.tflite --memory a=4000 --memory b=1MB",
        "audit model.tflite --chip esp32-s3 --slide 384",
        "audit model.tflite --slim",
        "bench model.tflite --layers --seconds 0",
        "inspect old.tflite",
        "run model.tflite --labels labels.txt",
        "run detector.tflite --boxes",
        "run whistle.json -i whistles.wav",
        "eval model.tflite input0.npy --truth labels.txt --labels labels.txt",
        "diff model.tflite old.tflite",
        "diff model.tflite detector.tflite",
    ] {
        collect_keys(line.split(' ').next().unwrap(), &folder.json(line), &mut keys);
    }
    assert_kept("json-keys.txt", keys);
}

/// The second pass raises each program's backend revision, as a later release would find it.
#[test]
fn prepared_files_of_version_1_run_as_they_are_or_once_migrated() {
    let folder = Folder::new();
    let files: Vec<_> = promised("version-1")
        .read_dir()
        .unwrap()
        .map(|file| fs::read(file.unwrap().path()).unwrap())
        .collect();
    assert_eq!(files.len(), 4);
    for (mut file, is_made_stale) in
        files.into_iter().flat_map(|file| [(file.clone(), false), (file, true)])
    {
        if is_made_stale {
            let program = Model::new(&file).unwrap().metadata(PROGRAM_METADATA).unwrap().range();
            let program = &mut file[program];
            program[21] ^= 0x40;
            let checksum = twox_hash::XxHash32::oneshot(0, &program[8..]);
            program[4..8].copy_from_slice(&checksum.to_le_bytes());
        }
        fs::write(folder.path("old.tflite"), file).unwrap();
        let old = folder.json("inspect old.tflite");
        match old["unsupported"][0]["message"].as_str() {
            None => assert!(!is_made_stale),
            Some(message) => assert!(
                message.contains("stale") && folder.refusal("run old.tflite").contains("prepare"),
                "{message}"
            ),
        }
        if old["unsupported"][0].is_null() {
            folder.answers_as_tflm("old.tflite", "");
        }
        folder.call("prepare old.tflite -o new.tflite", 0);
        folder.answers_as_tflm("new.tflite", "");
        let new = folder.json("inspect new.tflite");
        assert!(
            old["prepared"]
                .as_object()
                .unwrap()
                .iter()
                .all(|(key, option)| new["prepared"][key] == *option)
        );
    }
}

#[test]
fn a_slim_file_of_version_1_moves_to_any_backend() {
    let folder = Folder::new();
    fs::copy(promised("version-1/slim.tflite"), folder.path("old.tflite")).unwrap();
    assert!(folder.json("audit old.tflite")["slim"]["packed_layers"].as_u64() > Some(0));
    for backend in ["portable", "cortex-m-mve", "cortex-m-dsp"] {
        folder.call(&format!("prepare old.tflite -o new.tflite --backend {backend}"), 0);
        folder.answers_as_tflm("new.tflite", "");
        let original = fs::metadata(folder.path("model.tflite")).unwrap().len();
        assert_eq!(folder.json("audit new.tflite")["slim"]["source_bytes"], original);
    }
}
