//! `prepare` writes source code, and says when its model has changed.

use std::fs;

use crate::folder::Folder;

#[test]
fn a_header_and_a_rust_file_hold_the_prepared_model() {
    let folder = Folder::new();
    for output in ["model.bin", "2-shapes.h", "shapes.rs"] {
        folder.call(&format!("prepare model.tflite --goal ram -o {output}"), 0);
    }
    folder.answers_as_tflm("2-shapes.h", "");
    let arena = &folder.json("audit model.bin")["arena"];
    let text = |name| fs::read_to_string(folder.path(name)).unwrap();
    let (header, rust) = (text("2-shapes.h"), text("shapes.rs"));
    assert!(header.contains(&format!("#define MODEL_2_SHAPES_ARENA_BYTES {arena}\n")));
    assert!(rust.contains(&format!("ARENA_BYTES: usize = {arena};")));
    for source in [header, rust] {
        let numbers = source.split("0x").skip(1);
        let bytes: Vec<_> = numbers.map(|n| u8::from_str_radix(&n[..2], 16).unwrap()).collect();
        assert_eq!(bytes, fs::read(folder.path("model.bin")).unwrap());
    }
}

#[test]
fn preparing_a_changed_model_again_warns() {
    let folder = Folder::new();
    folder.call("prepare model.tflite -o prepared.tflite", 0);
    assert_eq!(folder.call("prepare prepared.tflite -o prepared.tflite", 0).1, "");
    let mut file = fs::read(folder.path("prepared.tflite")).unwrap();
    let main = arenite::Model::new(&file).unwrap().main();
    let weights = main.tensors().find_map(|tensor| tensor.data().filter(|data| data.len() > 100));
    let at = weights.unwrap().range().start;
    file[at] ^= 1;
    fs::write(folder.path("prepared.tflite"), file).unwrap();
    assert!(folder.refusal("run prepared.tflite").contains("damaged or edited"));
    let (_, warning) = folder.call("prepare prepared.tflite -o again.tflite", 0);
    assert!(warning.starts_with("warning: the model has changed"), "{warning}");
}
