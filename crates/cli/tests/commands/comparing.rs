//! `arenite diff`.

use std::fs;

use arenite_testkit::{Tensor, TensorType};
use serde_json::json;

use crate::folder::Folder;

#[test]
fn preparing_changes_the_sizes_and_no_answer() {
    let folder = Folder::new();
    folder.call("prepare model.tflite -o small.tflite --goal ram", 0);
    let diff = folder.json("diff model.tflite small.tflite -i input0.npy");
    for (side, name) in [("old", "model.tflite"), ("new", "small.tflite")] {
        let audit = folder.json(&format!("audit {name}"));
        for key in ["arena", "flash", "estimate"] {
            assert_eq!(diff[side][key], audit[key], "{key}");
        }
        assert_eq!(diff[side]["flash"]["model"], fs::metadata(folder.path(name)).unwrap().len());
    }
    let same = json!([{"values": 25, "different": 0, "largest_difference": 0.0, "other_best": 0}]);
    assert_eq!((&diff["answers"]["outputs"], &diff["operators"]), (&same, &json!([])));

    let text = folder.call("diff model.tflite small.tflite", 0).0;
    assert!(
        text.contains(" -") && text.contains(" +") && text.ends_with("all 5 values are equal\n"),
        "{text}"
    );
}

#[test]
fn a_quantized_model_gets_the_real_values_of_a_float_one() {
    let folder = Folder::echoing(Tensor::new(TensorType::Float32, &[1, 2]));
    folder.write_echo("coarse.tflite", Tensor::new(TensorType::Int8, &[1, 2]).quantized(0.5, 3));
    fs::write(folder.path("in.csv"), "2,-1\n0.875,1.125\n").unwrap();
    let changes = |line: &str| folder.json(line)["answers"]["outputs"][0].clone();
    let expected =
        json!({"values": 4, "different": 2, "largest_difference": 0.125, "other_best": 1});
    assert_eq!(changes("diff echo.tflite coarse.tflite in.csv"), expected);
    assert_eq!(changes("diff echo.tflite coarse.tflite")["different"], 0);
}

#[test]
fn unlike_models_are_compared_as_far_as_they_can_be() {
    let folder = Folder::echoing(Tensor::new(TensorType::Int8, &[1, 2]));
    let diff = folder.json("diff model.tflite echo.tflite");
    assert!(
        diff["answers"].is_null() && diff["not_compared"].as_str().unwrap().contains("outputs")
    );
    let softmax = json!({"name": "SOFTMAX", "type": "int8", "old": 1, "new": 0});
    assert!(diff["operators"].as_array().unwrap().contains(&softmax));
    assert!(folder.call("diff model.tflite labels.txt", 1).1.contains("labels.txt"));
}
