//! `run` on detectors.

use std::fs;

use arenite_testkit::{Builtin, Graph, Operator, Tensor, TensorType};
use serde_json::json;

use crate::folder::Folder;

/// A detector for 32 × 32 pixels, whose output is always `values`.
pub(crate) fn write_detector(folder: &Folder, shape: &[i32], values: &[f32]) {
    let mut graph = Graph::new();
    graph.input(Tensor::new(TensorType::Uint8, &[1, 32, 32, 3]));
    let constant = graph.tensor(Tensor::constant(shape, values));
    let zero = graph.tensor(Tensor::constant(&[1], &[0f32]));
    let output = graph.output(Tensor::new(TensorType::Float32, shape));
    graph.operator(Operator::new(Builtin::ADD, &[constant, zero], &[output]));
    fs::write(folder.path("detector.tflite"), graph.build()).unwrap();
    image::RgbImage::new(200, 100).save(folder.path("wide.png")).unwrap();
    fs::write(folder.path("pets.txt"), "cat\ndog\n").unwrap();
}

/// Grids of 4 × 4, 2 × 2 and 1 × 1.
const CELLS: usize = 21;

/// A dog in the middle, a weaker box on it, and a cat in the padding above the picture.
pub(crate) fn yolo_v5(unit: f32) -> Vec<f32> {
    let mut rows = vec![[0.0; 7]; 3 * CELLS];
    rows[5] = [0.5, 0.5, 0.5, 0.25, 1.0, 0.0, 0.75];
    rows[6] = [0.5, 0.5, 0.5, 0.375, 0.5, 0.0, 1.0];
    rows[7] = [0.5, 0.125, 0.25, 0.125, 1.0, 1.0, 0.0];
    rows.iter_mut().flat_map(|row| &mut row[..4]).for_each(|value| *value *= unit);
    rows.concat()
}

const DOG: &str = "dog 0.75 at x 50 to 150 of 200, y 25 to 75 of 100\n";

#[test]
fn each_layout_gives_its_box_in_the_pictures_pixels() {
    let mut rows = vec![[0.0; 6]; CELLS];
    rows[3] = [0.5, 0.5, 0.5, 0.25, 0.0, 0.75];
    let planes: Vec<_> = (0..6).flat_map(|plane| rows.iter().map(move |row| row[plane])).collect();
    let cell = |index: usize| match (index % 8, index / 8) {
        (2..6, 3..5) => [0.25, 0.0, 0.75],
        _ => [1.0, 0.0, 0.0],
    };
    let folder = Folder::new();
    for (shape, values) in [
        (&[1, 63, 7][..], yolo_v5(1.0)),
        (&[1, 63, 7], yolo_v5(32.0)),
        (&[1, 21, 6], rows.concat()),
        (&[1, 6, 21], planes),
        (&[1, 8, 8, 3], (0..64).flat_map(cell).collect()),
    ] {
        write_detector(&folder, shape, &values);
        let (out, notes) = folder.call("run detector.tflite -i wide.png --labels pets.txt", 0);
        assert_eq!(out, DOG, "{shape:?}");
        assert!(notes.contains("letterboxed"), "{notes}");
    }
}

#[test]
fn the_flags_choose_what_is_printed() {
    let folder = Folder::new();
    write_detector(&folder, &[1, 63, 7], &yolo_v5(1.0));
    let run = |options: &str| folder.call(&format!("run detector.tflite -i wide.png {options}"), 0);
    assert!(run("").1.contains("--boxes") && run("").1.contains("stretched"));
    assert_eq!(run("--boxes").0, DOG.replace("dog", "class 1"));
    assert_eq!(run("--min-score 0.8").0, "no boxes\n");
    assert_eq!(run("--max-overlap 0.7").0.lines().count(), 2);
    assert!(
        run("--boxes --fit stretch")
            .0
            .starts_with("class 0 1.00 at x 75 to 125 of 200, y 6 to 19 of")
    );

    let found = &folder.json("run detector.tflite wide.png --labels pets.txt")["inferences"][0];
    let dog = json!({"class": 1, "label": "dog", "score": 0.75, "left": 50.0, "top": 25.0, "right": 150.0, "bottom": 75.0});
    assert_eq!((&found["boxes"], &found["width"]), (&json!([dog]), &json!(200)));
}

#[test]
fn boxes_are_drawn_on_a_copy() {
    let folder = Folder::new();
    write_detector(&folder, &[1, 63, 7], &yolo_v5(1.0));
    folder.call("run detector.tflite wide.png --draw out.png", 0);
    folder.call("run detector.tflite wide.png ring.png --draw drawn", 0);
    assert_eq!(image::image_dimensions(folder.path("drawn/ring.png")).unwrap(), (48, 48));
    for name in ["out.png", "drawn/wide.png"] {
        let drawn = image::open(folder.path(name)).unwrap().into_rgb8();
        let is_marked = |x, y| drawn.get_pixel(x, y).0 != [0; 3];
        assert_eq!(Vec::from_iter((0..200).filter(|&x| is_marked(x, 50))), [50, 149]);
        assert_eq!(Vec::from_iter((0..100).filter(|&y| is_marked(145, y))), [25, 74]);
        assert!(is_marked(50, 15), "the caption is missing");
    }
    assert!(
        folder.call("run detector.tflite wide.png --draw wide.png", 1).1.contains("named twice")
    );
    assert!(folder.call("run detector.tflite wide.png --draw out.pdf", 1).1.contains(".png"));
}

#[test]
fn what_is_no_such_detector_is_refused() {
    let folder = Folder::new();
    assert!(folder.refusal("run model.tflite --boxes").contains("[[1, 5]]"));
    write_detector(&folder, &[1, 63, 7], &[-4.0; 63 * 7]);
    assert!(folder.call("run detector.tflite --boxes", 1).1.contains("the score -4"));

    write_detector(&folder, &[1, 1, 7], &[0.5, 0.5, 0.5, 0.25, 100.0, 0.0, 75.0]);
    assert!(folder.refusal("run detector.tflite --boxes").contains("--detector"));
    let line = "run detector.tflite wide.png --labels pets.txt --detector yolov5";
    assert!(folder.call(line, 1).1.contains("--full-score"));
    assert_eq!(folder.call(&format!("{line} --full-score 100"), 0).0, DOG);
}
