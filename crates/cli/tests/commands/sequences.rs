//! Several inferences in one `run`, standard input, and its JSON.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use arenite_host::files::npy::NpyReader;
use arenite_testkit::{Builtin, Graph, Operator, Tensor, TensorType};
use serde_json::{Value, json};

use crate::folder::Folder;

fn first_values(run: &Value) -> Vec<&Value> {
    run["inferences"]
        .as_array()
        .unwrap()
        .iter()
        .map(|each| &each["outputs"][0]["values"][0])
        .collect()
}

#[test]
fn a_batch_takes_the_place_of_the_leading_one() {
    let folder = Folder::new();
    for shape in [&[5, 48, 48, 1][..], &[5, 48, 48]] {
        folder.write_array(
            "batch.npy",
            TensorType::Int8,
            shape,
            &folder.tail("input0.npy", 5 * 2304),
        );
        folder.call("run model.tflite -i batch.npy -o out.npy", 0);
        assert_eq!(NpyReader::open(&folder.path("out.npy")).unwrap().shape(), [5, 5]);
        assert_eq!(folder.tail("out.npy", 25), folder.tail("output0.npy", 25));
    }
}

#[test]
fn several_files_run_in_their_order_and_are_named() {
    let folder = Folder::echoing(Tensor::new(TensorType::Uint8, &[1, 1, 1, 1]));
    let names: Vec<_> = (0..30).map(|grey| format!("{grey}.png")).collect();
    for (grey, name) in (0..).zip(&names) {
        image::GrayImage::from_raw(1, 1, vec![grey]).unwrap().save(folder.path(name)).unwrap();
    }
    fs::write(folder.path("rest.csv"), "30\n31\n").unwrap();
    let line = format!("run echo.tflite --threads 3 -i {} rest.csv", names.join(" "));
    let (out, notes) = folder.call(&line, 0);
    assert!(
        out.contains("\n29.png: output 0 (uint8 [1, 1, 1, 1]): [29]\nrest.csv: step 0, "),
        "{out}"
    );
    assert_eq!(notes.lines().count(), 1, "{notes}");
    folder.call(&format!("{line} -o out.npy"), 0);
    assert_eq!(folder.tail("out.npy", 32), Vec::from_iter(0..32));
    assert!(folder.refusal("run echo.tflite 0.png missing.png").contains("missing.png"));
}

#[test]
fn json_has_the_values_and_the_best_classes() {
    let folder =
        Folder::echoing(Tensor::new(TensorType::Int8, &[1, 2]).quantized(0.5, 1).named("x"));
    fs::write(folder.path("in.csv"), "3,-1\n4,8\n").unwrap();
    fs::write(folder.path("two.txt"), "say \"a\"\nb\n").unwrap();
    let run = folder.json("run echo.tflite -i in.csv --labels two.txt --top 1");
    let expected = json!({"file": "in.csv", "index": 0, "outputs": [{
        "name": "x", "type": "int8", "shape": [1, 2], "scale": 0.5, "zero_point": 1, "values": [3, -1],
        "classes": [[{"class": 0, "label": "say \"a\"", "score": 1.0}]],
    }]});
    assert_eq!(run["inferences"][0], expected);
    assert_eq!(run["inferences"][1]["outputs"][0]["classes"][0][0]["score"], 3.5);

    folder.write_array("none.npy", TensorType::Int8, &[0, 1, 2], &[]);
    assert_eq!(folder.json("run echo.tflite -i none.npy")["inferences"], json!([]));
}

#[test]
fn standard_input_takes_every_format() {
    let folder = Folder::echoing(Tensor::new(TensorType::Uint8, &[1, 1, 2, 1]));
    image::GrayImage::from_raw(2, 1, vec![7, 9]).unwrap().save(folder.path("in.png")).unwrap();
    folder.write_array("in.npy", TensorType::Uint8, &[1, 1, 2, 1], &[7, 9]);
    let [picture, array] = ["in.png", "in.npy"].map(|name| fs::read(folder.path(name)).unwrap());
    for (bytes, options) in
        [(&picture[..], ""), (&array, ""), (b"x,y\n7,9", ""), (&[7, 9], "--format raw")]
    {
        let mut command = folder.command(&format!("run echo.tflite -i - {options}"));
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(bytes).unwrap();
        let out = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
        assert!(out.contains("): [7, 9], "), "{out}");
    }
}

#[test]
fn state_is_carried_unless_it_is_reset() {
    let (folder, mut graph) = (Folder::new(), Graph::new());
    let value = || Tensor::new(TensorType::Float32, &[1, 1]);
    let (input, sum) = (graph.input(value()), graph.output(value()));
    let (total, before) =
        (graph.tensor(Tensor::new(TensorType::Resource, &[])), graph.tensor(value()));
    graph.operator(
        Operator::new(Builtin::VAR_HANDLE, &[], &[total]).option(0, "").option(1, "total"),
    );
    graph.operator(Operator::new(Builtin::READ_VARIABLE, &[total], &[before]));
    graph.operator(Operator::new(Builtin::ADD, &[before, input], &[sum]));
    graph.operator(Operator::new(Builtin::ASSIGN_VARIABLE, &[total, sum], &[]));
    fs::write(folder.path("sum.tflite"), graph.build()).unwrap();
    fs::write(folder.path("in.csv"), "1\n10\n").unwrap();
    for (option, sums) in [
        ("", [1.0, 11.0, 12.0, 22.0]),
        ("--reset=file", [1.0, 11.0, 1.0, 11.0]),
        ("--reset", [1.0, 10.0, 1.0, 10.0]),
    ] {
        let run = folder.json(&format!("run {option} sum.tflite in.csv in.csv"));
        assert_eq!(first_values(&run), sums.map(Value::from).each_ref(), "{option}");
    }
}
