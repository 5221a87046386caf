//! `audit` for a chip, with limits, and for a sliding input.

use std::fs;

use arenite_testkit::TensorType;
use serde_json::Value;

use crate::folder::Folder;

const BOARD: &str = r#"name = "Board"
backend = "cortex-m-dsp"
clock_mhz = 50
flash = { size = "1MiB" }
memories = [{ name = "ram", size = "64KiB" }]
"#;

#[test]
fn the_first_lines_say_what_fits_and_the_rest_fits_a_screen() {
    let (text, _) = Folder::new().call("audit model.tflite --chip ESP32S3", 0);
    let lines = Vec::from_iter(text.lines());
    assert!(lines[0].starts_with("RAM fits the ESP32-S3") && lines[1].starts_with("flash fits"));
    assert!(lines[2].contains(" ms at 240 MHz: an estimate") && lines.len() <= 24, "{text}");
}

#[test]
fn a_chip_of_the_users_gives_its_backend_and_its_clock() {
    let folder = Folder::new();
    fs::write(folder.path("board.toml"), BOARD).unwrap();
    let report = folder.json("audit model.tflite --chip board.toml");
    let [cycles, time] =
        ["cycles", "milliseconds"].map(|key| report["estimate"][key].as_f64().unwrap());
    assert!((time - cycles / 50_000.0).abs() < 1e-9 && time > 1.0, "{time}");
    assert_eq!(
        (&report["backend"], &report["memories"][0]["size"]),
        (&"cortex-m-dsp".into(), &65_536.into())
    );
    let steps = report["steps"].as_array().unwrap().iter();
    assert_eq!(steps.map(|step| step["estimate"]["cycles"].as_f64().unwrap()).sum::<f64>(), cycles);

    let other =
        folder.json("audit model.tflite --chip board.toml --backend portable --memory ram=9000");
    assert_eq!(
        (&other["backend"], &other["memories"][0]["size"]),
        (&"portable".into(), &9000.into())
    );
}

#[test]
fn a_refusal_still_prints_its_json() {
    let folder = Folder::new();
    let arena = folder.json("audit model.tflite --chip rp2040")["arena"].as_u64().unwrap();
    folder.call(&format!("audit model.tflite --chip rp2040 --max-ram {arena} --max-ms 1000"), 0);
    for (options, cause) in [
        (format!("--max-ram {}", arena - 1), "the arena takes"),
        ("--max-flash 20kB".into(), "the model and the code take"),
        ("--max-ms 0.001".into(), "an inference takes"),
        ("--memory sram=100".into(), "sram"),
    ] {
        let (out, errors) =
            folder.call(&format!("audit model.tflite --chip rp2040 --json {options}"), 1);
        let report: Value = serde_json::from_str(&out).unwrap();
        let [refusal] = &report["refusals"].as_array().unwrap()[..] else { panic!("{out}") };
        assert!(refusal.as_str().unwrap().contains(cause) && errors.contains(cause), "{errors}");
    }
}

#[test]
fn a_sliding_input_changes_no_answer_and_is_stored() {
    let folder = Folder::new();
    let images = folder.tail("input0.npy", 5 * 2304);
    let windows = Vec::from_iter(images.windows(2304).step_by(384).flatten().copied());
    folder.write_array("windows.npy", TensorType::Int8, &[25, 48, 48, 1], &windows);
    folder.call("prepare model.tflite --slide 384 -o slides.tflite", 0);
    for name in ["model", "slides"] {
        folder.call(&format!("run {name}.tflite -i windows.npy -o {name}.npy"), 0);
    }
    assert_eq!(folder.tail("slides.npy", 125), folder.tail("model.npy", 125));
    // These do not follow one another.
    folder.answers_as_tflm("slides.tflite", "");

    let slide = &folder.json("audit slides.tflite")["slide"];
    assert!(
        slide["values"] == 384 && (0.1..0.9).contains(&slide["redone"].as_f64().unwrap()),
        "{slide}"
    );
    assert!(folder.refusal("run slides.tflite --slide 48").contains("--slide"));
}
