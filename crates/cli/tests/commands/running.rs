//! `run`, `audit`, `bench` and `prepare`.

use std::fs;

use arenite_testkit::{Graph, Operator, Tensor, TensorType};
use serde_json::Value;

use crate::folder::Folder;

#[test]
fn every_option_gives_tflms_answers() {
    let folder = Folder::new();
    for options in [
        "",
        "--backend reference --planner linear",
        "--backend portable --planner search --goal ram",
        "--io caller --planning-memory 64K",
        "--io rows --goal ram --scratch 300",
        "--memory sram=3000 --memory psram=1MB:4 --place operator:1=psram --place operators=sram",
    ] {
        folder.answers_as_tflm("model.tflite", options);
    }
}

#[test]
fn a_refusal_is_one_message_and_leaves_no_file() {
    let folder = Folder::new();
    let mut graph = Graph::new();
    let ends = [
        graph.input(Tensor::new(TensorType::Int8, &[1])),
        graph.output(Tensor::new(TensorType::Int8, &[1])),
    ];
    graph.operator(Operator::custom("Beamformer", &[], &ends[..1], &ends[1..]));
    fs::write(folder.path("custom.tflite"), graph.build()).unwrap();
    folder.write_array("wide.npy", TensorType::Int32, &[1, 48, 48, 1], &[0; 4 * 2304]);
    folder.write_array("narrow.npy", TensorType::Int8, &[1, 48, 47, 1], &[0; 48 * 47]);
    folder.write_array("short.npy", TensorType::Int8, &[2, 1, 48, 48, 1], &[0; 3000]);
    folder.write_array("flat.npy", TensorType::Int8, &[2, 2304], &[0; 2 * 2304]);
    for (line, words) in [
        ("run labels.txt", "no C array"),
        ("run model.tflite -i flat.npy", "reshape it to [2, 1, 48, 48, 1]"),
        ("run input0.npy", "not a .tflite model"),
        ("run custom.tflite", "\"Beamformer\" (int8 -> int8)"),
        ("run model.tflite -i wide.npy", "int32"),
        ("run model.tflite -i narrow.npy", "[1, 48, 47, 1]"),
        ("run model.tflite -i short.npy", "shorter than its header"),
        ("run model.tflite --memory sram=100", "memory \"sram\" has 100 bytes"),
        ("run model.tflite --planning-memory 100", "planning arena"),
        ("run model.tflite --scratch 1", "bytes of scratch"),
        ("run model.tflite --memory a=1MB --place nothing=a", "cannot place tensor \"nothing\""),
        ("run model.tflite --place variables=sram", "no memory \"sram\""),
    ] {
        let message = folder.refusal(line);
        assert!(message.contains(words), "{line}: {message}");
    }
    folder.call("run model.tflite --memory 100", 2);
}

#[test]
fn the_audited_size_is_exact_prepared_or_not() {
    let folder = Folder::new();
    folder.call("prepare model.tflite -o prepared.tflite --goal ram --io rows", 0);
    let sizes = ["model.tflite --goal ram", "prepared.tflite"].map(|model| {
        let audit = folder.json(&format!("audit {model}"));
        let size = audit["arena"].as_u64().unwrap();
        folder.answers_as_tflm(model, &format!("--memory ram={size}"));
        assert!(
            folder
                .refusal(&format!("run {model} --memory ram={}", size - 1))
                .contains(&format!("needs {size}"))
        );
        let live: u64 = audit["categories"]
            .as_array()
            .unwrap()
            .iter()
            .map(|category| category["live"].as_u64().unwrap())
            .sum();
        assert_eq!(
            live,
            audit["persistent"].as_u64().unwrap() + audit["activations"].as_u64().unwrap()
        );
        size
    });
    assert!(sizes[1] + 48 * 48 < sizes[0]);
    assert!(folder.refusal("run prepared.tflite --io arena").contains("--io"));
}

#[test]
fn the_audits_buffers_hold_all_traffic_of_activations() {
    let folder = Folder::new();
    folder.call("prepare model.tflite -o two.tflite --memory sram=3000 --memory psram=1MB", 0);
    let audit = folder.json("audit two.tflite");
    for (index, memory) in audit["memories"].as_array().unwrap().iter().enumerate() {
        let own =
            audit["buffers"].as_array().unwrap().iter().filter(|buffer| buffer["memory"] == index);
        assert_eq!(
            own.map(|buffer| buffer["traffic"].as_u64().unwrap()).sum::<u64>(),
            memory["traffic"]
        );
        assert!(memory["lower_bound"].as_u64() <= memory["activations"].as_u64());
    }
    let slow: Vec<_> = audit["fast_memory"]
        .as_array()
        .unwrap()
        .iter()
        .map(|point| point["slow_traffic"].as_u64())
        .collect();
    assert!(slow.len() == 6 && slow[5] < slow[0], "{slow:?}");
}

#[test]
fn threads_keep_a_long_sequence_in_order() {
    let folder = Folder::new();
    let images = folder.tail("input0.npy", 5 * 2304).repeat(41);
    folder.write_array("long.npy", TensorType::Int8, &[205, 1, 48, 48, 1], &images);
    folder.call("run model.tflite -i long.npy -o answers.npy --threads 3", 0);
    assert_eq!(folder.tail("answers.npy", 205 * 5), folder.tail("output0.npy", 25).repeat(41));
}

#[test]
fn the_layers_of_a_benchmark_are_the_audits_steps() {
    let folder = Folder::new();
    let (bench, audit) = (
        folder.json("bench model.tflite --seconds 0 --layers --backend portable"),
        folder.json("audit model.tflite"),
    );
    let names = |list: &Value| {
        list.as_array().unwrap().iter().map(|step| step["name"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(names(&bench["layers"]), names(&audit["steps"]));
    assert!(bench["median_us"].as_f64() > Some(0.0));
}

/// One damaged size can make an arena of gigabytes, which takes seconds to clear.
#[test]
fn arrays_are_checked_before_the_arena_is_made() {
    let folder = Folder::new();
    let message = folder.refusal("run model.tflite --memory sram=100 -i output0.npy");
    assert!(message.contains("output0.npy"), "{message}");
}

#[test]
fn a_file_that_is_prepared_for_a_chip_runs_here_and_is_not_timed() {
    let folder = Folder::new();
    folder.call("prepare model.tflite -o chip.tflite --backend cortex-m-dsp --goal ram", 0);
    folder.answers_as_tflm("chip.tflite", "");
    assert!(folder.call("bench chip.tflite", 1).1.contains("prepare it again"));
}

#[test]
fn no_output_replaces_another_kind_of_file() {
    let folder = Folder::new();
    let model = fs::read(folder.path("model.tflite")).unwrap();
    let source = format!("{model:?}").replace('[', "{").replace(']', "}");
    fs::write(folder.path("model.cc"), &source).unwrap();
    fs::write(folder.path("buffers.csv"), "id,lower,upper,size\na,0,1,8\n").unwrap();
    fs::write(folder.path("board.toml"), arenite_host::chip::BUILT_IN[0].1).unwrap();
    for (line, words) in [
        ("audit model.tflite --chip board.toml --html board.toml", "named twice"),
        ("prepare model.tflite --chip board.toml -o board.toml", "named twice"),
        ("run model.tflite --chip board.toml -o board.toml", "named twice"),
        ("run model.cc -o ./model.cc", "named twice"),
        ("prepare model.cc -o model.cc", "named twice"),
        ("audit model.tflite --html model.tflite", "named twice"),
        ("run model.cc -o model.tflite", "written as .npy"),
        ("prepare model.tflite -o model.cc", "written as .tflite"),
        ("audit model.cc --html model.tflite", "written as .html"),
        ("pack buffers.csv --svg layout.png", "written as .svg"),
        ("run model.tflite -i input0.npy -o ./input0.npy", "named twice"),
        ("run model.tflite -o folder/", "cannot write"),
    ] {
        assert!(folder.call(line, 1).1.contains(words), "{line}");
    }
    assert_eq!(fs::read(folder.path("model.tflite")).unwrap(), model);
    assert_eq!(fs::read_to_string(folder.path("model.cc")).unwrap(), source);
    folder.call("prepare model.tflite -o model.tflite", 0);
    folder.answers_as_tflm("model.tflite", "");
}

#[cfg(unix)]
#[test]
fn a_run_that_is_killed_leaves_no_file() {
    use std::io::Read;
    use std::process::Stdio;

    let folder = Folder::new();
    fs::write(folder.path("long.bin"), vec![0; 2304 * 4000]).unwrap();
    let files = || fs::read_dir(folder.path("")).unwrap().count();
    let before = files();
    let mut child = folder
        .command("run model.tflite -i long.bin -o out.npy --labels labels.txt")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    // The first line shows that the output is open, and the full pipe keeps the run from ending.
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    child.kill().unwrap();
    assert_eq!((child.wait().unwrap().code(), files()), (None, before));
}

#[cfg(unix)]
#[test]
fn a_file_on_standard_output_is_not_mixed_with_text() {
    let folder = Folder::new();
    for line in ["prepare model.tflite", "run model.tflite -i input0.npy --labels labels.txt"] {
        let text = folder.call(&format!("{line} -o file"), 0).0;
        let expected = fs::read(folder.path("file")).unwrap();
        let command = || folder.command(&format!("{line} -o /dev/stdout"));
        let piped = command().output().unwrap();
        assert!(piped.stdout == expected, "{line}");
        assert!(
            piped
                .stderr
                .ends_with(text.lines().last().map(|last| format!("{last}\n")).unwrap().as_bytes())
        );

        command().stdout(fs::File::create(folder.path("redirected")).unwrap()).output().unwrap();
        assert!(fs::read(folder.path("redirected")).unwrap() == expected, "{line}");
    }
}

#[test]
fn no_name_steers_the_terminal() {
    let folder = Folder::echoing(Tensor::new(TensorType::Int8, &[1, 2]).named("a\u{202E}b"));
    fs::write(folder.path("labels.txt"), "c\u{2067}d\ne\n").unwrap();
    fs::write(folder.path("f\u{202E}.csv"), "x\u{202E},y\n2,1\n").unwrap();
    let (out, notes) =
        folder.call("run echo.tflite f\u{202E}.csv f\u{202E}.csv --labels labels.txt", 0);
    assert!(
        out.starts_with(r"f\u{202e}.csv: step 0, output 0 (int8 [1, 2]): c\u{2067}d 2.000"),
        "{out}"
    );
    assert!(notes.is_ascii(), "{notes}");
    assert!(folder.call("inspect echo.tflite", 0).0.contains("\"a\u{FFFD}b\""));
}
