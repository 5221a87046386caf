//! `inspect`, `dump`, `compare` and the audit's page.

use std::process::Command;
use std::{env, fs};

use arenite_testkit::{Builtin, Graph, Operator, Tensor, TensorType};

use crate::folder::Folder;

const HOSTILE: &str = "</title></svg><script>document.title='run'</script><img src=x>\"&amp;";

fn write_hostile(folder: &Folder, builtin: Builtin) {
    let (mut graph, tensor) =
        (Graph::new(), Tensor::new(TensorType::Float32, &[1, 8, 4]).named(HOSTILE));
    let ends = [graph.input(tensor.clone()), graph.output(tensor)];
    graph.operator(Operator::new(builtin, &ends[..1], &ends[1..]));
    fs::write(folder.path("hostile.tflite"), graph.build()).unwrap();
}

#[test]
fn inspect_describes_a_model_that_cannot_load() {
    let folder = Folder::new();
    write_hostile(&folder, Builtin::UNIQUE);
    let description = folder.json("inspect hostile.tflite");
    assert_eq!(description["inputs"][0]["name"], HOSTILE);
    assert_eq!(
        (&description["operators"][0]["name"], &description["unsupported"][0]["operator"]),
        (&"UNIQUE".into(), &0.into())
    );
    assert!(folder.call("inspect model.tflite", 0).0.contains("CONV_2D: Int8,"));
}

#[test]
fn compare_finds_the_first_layer_that_differs() {
    let folder = Folder::new();
    folder.call("dump model.tflite -i input0.npy -o layers", 0);
    assert!(
        folder
            .call("compare model.tflite -i input0.npy --with reference", 0)
            .0
            .contains("none differs")
    );
    let file = fs::read(folder.path("model.tflite")).unwrap();
    let main = arenite::Model::new(&file).unwrap().main();
    for operator in [5, 2] {
        let path = folder.path(&format!(
            "layers/{}.npy",
            main.operator(operator).unwrap().outputs().get(0).unwrap()
        ));
        let mut bytes = fs::read(&path).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        fs::write(path, bytes).unwrap();
        let message = folder.call("compare model.tflite -i input0.npy --with-dump layers", 1).1;
        assert!(
            message.contains(&format!("operator {operator} (")) && message.contains(", 1 of "),
            "{message}"
        );
    }
}

/// If `ARENITE_BROWSER` names a Chromium, this looks at the page as that has parsed it.
#[test]
fn hostile_names_stay_text_in_the_page() {
    let folder = Folder::new();
    write_hostile(&folder, Builtin::NEG);
    folder.call("audit hostile.tflite --html page.html --memory <img>=4096", 0);
    let mut page = fs::read_to_string(folder.path("page.html")).unwrap();
    if let Ok(browser) = env::var("ARENITE_BROWSER") {
        let mut words = browser.split_whitespace();
        let mut command = Command::new(words.next().unwrap());
        command.args(words).args([
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--dump-dom",
        ]);
        command.args([
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
        ]);
        command.arg(format!("--user-data-dir={}", folder.path("profile").display()));
        page = String::from_utf8(command.arg(folder.path("page.html")).output().unwrap().stdout)
            .unwrap();
    }
    assert!(
        !page.contains("<script") && !page.contains("<img") && !page.contains("http:"),
        "{page}"
    );
    assert!(
        page.contains("<title>hostile.tflite: arenite audit</title>")
            && page.contains("&lt;script&gt;")
            && page.contains("&amp;amp;")
    );
    assert_eq!(page.matches("<svg").count(), 4);
}

#[test]
fn compare_gives_no_verdict_that_means_nothing() {
    let folder = Folder::new();
    for sides in ["--with auto", "--backend portable --with portable"] {
        assert!(folder.call(&format!("compare model.tflite {sides}"), 1).1.contains("both sides"));
    }
    write_hostile(&folder, Builtin::NEG);
    folder.call("dump hostile.tflite -o layers", 0);
    let values = folder.tail("layers/1.npy", 128);
    for (shape, status) in [(&[32][..], 0), (&[8, 4], 0), (&[1, 4, 8], 1)] {
        folder.write_array("layers/1.npy", TensorType::Float32, shape, &values);
        let messages = folder.call("compare hostile.tflite --with-dump layers", status).1;
        assert!(messages.contains("the inputs are noise"), "{messages}");
        assert_eq!(messages.contains("reshape it to [1, 8, 4]"), status == 1, "{messages}");
    }
}

#[test]
fn a_dump_does_not_replace_its_input() {
    let folder = Folder::new();
    write_hostile(&folder, Builtin::NEG);
    folder.write_array("1.npy", TensorType::Float32, &[1, 8, 4], &[1; 128]);
    assert!(folder.call("dump hostile.tflite -i 1.npy -o .", 1).1.contains("named twice"));
    assert_eq!(folder.tail("1.npy", 128), [1; 128]);
}

#[test]
fn one_cause_is_said_once_and_inspect_can_fail_on_it() {
    let (folder, mut graph) = (Folder::new(), Graph::new());
    let values = || Tensor::new(TensorType::Int8, &[4]);
    let mut last = graph.input(values());
    for _ in 0..300 {
        let next = graph.tensor(values());
        graph.operator(Operator::new(Builtin::UNIQUE, &[last], &[next]));
        last = next;
    }
    graph.mark_output(last);
    fs::write(folder.path("many.tflite"), graph.build()).unwrap();
    for text in
        [folder.call("run many.tflite", 1).1, folder.call("inspect many.tflite --check", 1).0]
    {
        assert!(
            text.contains("300 times, first at operator 0, UNIQUE") && text.len() < 600,
            "{text}"
        );
        assert!(!text.contains("builtin operators only"), "{text}");
    }
    folder.call("inspect model.tflite --check", 0);
}

#[test]
fn inspect_shows_signatures_state_and_open_axes() {
    let folder = Folder::new();
    let cases = arenite_testkit::catalog::cases();
    let counter = cases.iter().find(|case| case.name.starts_with("CALL_ONCE")).unwrap();
    fs::write(folder.path("counter.tflite"), &counter.model).unwrap();
    let text = folder.call("inspect counter.tflite", 0).0;
    for words in ["state: kept", "ASSIGN_VARIABLE (float32)", "CALL_ONCE (none)"] {
        assert!(text.contains(words), "{text}");
    }
    let text = folder.call("inspect model.tflite", 0).0;
    assert!(
        text.contains("signature \"serving_default\"") && text.contains("state: none"),
        "{text}"
    );

    let rows = Tensor::new(TensorType::Float32, &[1, 2]).field(7, &[-1, 2][..]);
    folder.write_echo("free.tflite", rows);
    let input = &folder.json("inspect free.tflite --shape 3x2")["inputs"][0];
    assert_eq!(
        (input["shape"].to_string(), input["open_axes"].to_string()),
        ("[3,2]".into(), "[0]".into())
    );
    folder.call("prepare free.tflite --shape 3x2 -o fixed.tflite", 0);
    folder.call("run fixed.tflite --shape 3x2", 0);
    assert!(folder.refusal("run fixed.tflite --shape 4x2").contains("[3, 2], not [4, 2]"));
}

#[test]
fn a_memorys_name_in_a_prepared_file_does_not_steer_the_terminal() {
    let folder = Folder::new();
    for line in [
        "prepare model.tflite -o named.tflite --memory a\x1B[2J\u{202E}b=1M --memory c=1M",
        "prepare named.tflite -o again.tflite",
        "audit named.tflite --details",
        "inspect named.tflite",
    ] {
        let out = folder.call(line, 0).0;
        assert!(out.contains("\\u{202e}b") && !out.contains(['\x1B', '\u{202E}']), "{out:?}");
    }
}
