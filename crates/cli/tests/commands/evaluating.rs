//! `arenite eval`.

use std::fs::{self, File};
use std::io::Write;

use arenite_testkit::{Tensor, TensorType, bytes_of};
use serde_json::{Value, json};
use zip::write::SimpleFileOptions;

use crate::folder::Folder;

/// The scores of five examples, which `echo.tflite` gives back. The third is a tie.
const SCORES: [[u8; 3]; 5] = [[9, 5, 1], [1, 9, 5], [7, 7, 1], [9, 5, 1], [1, 5, 9]];
const TRUTH: [i64; 5] = [0, 1, 1, 2, 2];

fn folder() -> Folder {
    let folder = Folder::echoing(Tensor::new(TensorType::Int8, &[1, 3]).quantized(0.5, 0));
    folder.write_array("x.npy", TensorType::Int8, &[5, 3], SCORES.as_flattened());
    folder.write_array("y.npy", TensorType::Int64, &[5], &bytes_of(&TRUTH));
    fs::write(folder.path("pets.txt"), "dog\ncat\nant\n").unwrap();
    folder
}

fn write_folders(folder: &Folder, root: &str, names: [&str; 3]) {
    for (example, (scores, class)) in SCORES.iter().zip(TRUTH).enumerate() {
        let place = folder.path(root).join(names[class as usize]).join("day 1");
        fs::create_dir_all(&place).unwrap();
        fs::write(place.join(format!("{example}.bin")), scores).unwrap();
        fs::write(place.join(format!("._{example}.bin")), "left by macOS").unwrap();
    }
}

fn write_archive(folder: &Folder, name: &str, arrays: &[(&str, &str)]) {
    let mut archive = zip::ZipWriter::new(File::create(folder.path(name)).unwrap());
    for (key, file) in arrays {
        let options =
            SimpleFileOptions::default().compression_method(zip::CompressionMethod::Deflated);
        archive.start_file(format!("{key}.npy"), options).unwrap();
        archive.write_all(&fs::read(folder.path(file)).unwrap()).unwrap();
    }
    archive.finish().unwrap();
}

#[test]
fn every_form_of_a_dataset_gives_the_counts_worked_out_by_hand() {
    let folder = folder();
    write_folders(&folder, "named", ["dog", "cat", "ant"]);
    write_folders(&folder, "macos", ["do\u{308}g", "cat", "ant"]);
    fs::write(folder.path("accents.txt"), "d\u{F6}g\ncat\nant").unwrap();
    write_folders(&folder, "sorted", ["a", "b", "c"]);
    write_folders(&folder, "numbered", ["0", "1", "2"]);
    let reals: Vec<_> = SCORES
        .as_flattened()
        .iter()
        .flat_map(|&score| (f64::from(score) / 2.0).to_le_bytes())
        .collect();
    folder.write_array("reals.npy", TensorType::Float64, &[5, 3], &reals);
    let one_hot = TRUTH.map(|class| [0, 1, 2].map(|column| f32::from(column == class)));
    folder.write_array("hot.npy", TensorType::Float32, &[5, 3], &bytes_of(one_hot.as_flattened()));
    write_archive(&folder, "two.npz", &[("arr_0", "y.npy"), ("arr_1", "reals.npy")]);
    write_archive(
        &folder,
        "keras.npz",
        &[("x_train", "hot.npy"), ("x_test", "x.npy"), ("y_test", "hot.npy")],
    );
    fs::write(
        folder.path("mnist.csv"),
        "label,a,b,c\n0,9,5,1\n1,1,9,5\n1,7,7,1\n2,9,5,1\n2,1,5,9\n",
    )
    .unwrap();
    let savetxt = fs::read_to_string(folder.path("mnist.csv")).unwrap();
    fs::write(folder.path("commas.txt"), format!("# {savetxt}")).unwrap();
    fs::write(folder.path("spaces.txt"), format!("# {}", savetxt.replace(',', " "))).unwrap();
    fs::write(folder.path("one.txt"), "# label\n0\n1\n1\n2\n2\n").unwrap();
    fs::write(folder.path("y.txt"), "dog\r\ncat\r\n1\r\nant\r\n2.0").unwrap();
    fs::write(
        folder.path("all.csv"),
        "Day 1\na;b;c;Label\n9;5;1;dog\n1;9;5;cat\n7;7;1;cat\n9;5;1;ant\n1;5;9;ant\n",
    )
    .unwrap();

    for data in [
        "named --labels pets.txt",
        "macos --labels accents.txt",
        "sorted",
        "numbered",
        "x.npy --truth y.npy",
        "reals.npy --truth hot.npy",
        "x.npy --truth y.txt --labels pets.txt",
        "all.csv --truth all.csv --labels pets.txt",
        "mnist.csv",
        "commas.txt",
        "spaces.txt",
        "x.npy --truth one.txt",
        "two.npz",
        "keras.npz",
        "keras.npz --arrays x_test,y_test",
    ] {
        let result = folder.json(&format!("eval echo.tflite {data} --top 2"));
        assert_eq!(result["confusion"], json!([[1, 0, 0], [1, 1, 0], [1, 0, 1]]), "{data}");
        assert_eq!((&result["correct"], &result["accuracy"]), (&json!(3), &json!(0.6)));
        assert_eq!(result["top_k"], json!({"k": 2, "correct": 4, "accuracy": 0.8}));
    }
    let notes = |flag| folder.call(&format!("eval echo.tflite mnist.csv {flag}"), 0).1;
    assert_eq!(["", "--quantize"].map(|flag| notes(flag).contains("as stored")), [true, false]);
}

#[test]
fn a_class_in_doubt_is_refused() {
    let folder = folder();
    write_folders(&folder, "misspelt", ["dog", "Cat", "ant"]);
    write_folders(&folder, "two", ["a", "b", "b"]);
    write_archive(&folder, "odd.npz", &[("a", "x.npy"), ("b", "y.npy"), ("c", "y.npy")]);
    folder.write_array(
        "from-1.npy",
        TensorType::Int64,
        &[5],
        &bytes_of(&TRUTH.map(|class| class + 1)),
    );
    fs::write(folder.path("short.txt"), "0\n1\n\n2\n2\n").unwrap();
    fs::write(folder.path("leak.csv"), "a,b,label\n9,5,0\n0,1,2\n").unwrap();
    for (data, cause) in [
        ("leak.csv", "only if column 3 counts"),
        ("misspelt --labels pets.txt", "\"Cat\" is not among the labels"),
        ("two", "it has 2 folders, and the model has 3 classes"),
        ("odd.npz", "--arrays"),
        ("x.npy", "--truth"),
        ("x.npy --truth from-1.npy", "example 3: 3 is not one of the model's classes"),
        ("x.npy --truth short.txt", "it has 4 classes for 5 examples"),
        ("x.npy --truth x.npy", "example 0: it is not a single 1"),
    ] {
        let message = folder.call(&format!("eval echo.tflite {data}"), 1).1;
        assert!(message.contains(cause), "{data}: {message}");
    }

    folder.write_echo("eleven.tflite", Tensor::new(TensorType::Int8, &[1, 11]));
    write_folders(&folder, "tens", ["1", "2", "10"]);
    assert!(folder.call("eval eleven.tflite tens", 1).1.contains("either order"));
}

#[test]
fn a_single_score_is_the_second_of_two_classes() {
    let folder = Folder::echoing(Tensor::new(TensorType::Float32, &[1, 1]));
    fs::write(folder.path("x.csv"), "0.1\n0.5\n0.6\n").unwrap();
    fs::write(folder.path("y.csv"), ",0\n7,0\n8,1\n9,1\n").unwrap();
    assert_eq!(
        folder.json("eval echo.tflite x.csv --truth y.csv")["confusion"],
        json!([[1, 0], [1, 1]])
    );
    fs::write(folder.path("x.csv"), "0.3\n-2.5\n4\n").unwrap();
    let message = folder.call("eval echo.tflite x.csv --truth y.csv", 1).1;
    assert!(message.contains("-2.5, which is no probability"), "{message}");
}

#[test]
fn the_sample_model_knows_its_pictures_and_their_pixels() {
    let folder = Folder::new();
    fs::create_dir_all(folder.path("data/ring")).unwrap();
    fs::copy(folder.path("ring.png"), folder.path("data/ring/a.png")).unwrap();
    let ring = image::open(folder.path("ring.png")).unwrap();
    ring.save_with_format(folder.path("data/ring/b.jfif"), image::ImageFormat::Jpeg).unwrap();
    let out = folder.call("eval model.tflite data --labels labels.txt", 0).0;
    assert!(out.starts_with("accuracy: 2 of 2 (100.00%)"), "{out}");

    let pixels: Vec<_> =
        folder.tail("input0.npy", 5 * 2304).iter().map(|stored| stored ^ 0x80).collect();
    folder.write_array("pixels.npy", TensorType::Uint8, &[5, 48, 48], &pixels);
    folder.write_array("y.npy", TensorType::Uint8, &[5, 1], &[0, 1, 2, 3, 4]);
    assert_eq!(
        folder.json("eval model.tflite pixels.npy --truth y.npy")["correct"],
        Value::from(5)
    );
}
