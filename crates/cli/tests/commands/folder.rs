use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use arenite_host::files::npy;
use arenite_testkit::{Graph, Tensor, TensorType};
use serde_json::Value;
use tempfile::TempDir;

/// A folder that holds the project's own model and its arrays.
pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for name in ["model.tflite", "input0.npy", "output0.npy", "labels.txt", "ring.png"] {
            fs::copy(
                Path::new(env!("CARGO_MANIFEST_DIR")).join("../../models/shapes").join(name),
                folder.path(name),
            )
            .unwrap();
        }
        folder
    }

    /// One in which `echo.tflite` answers with its input.
    pub(crate) fn echoing(tensor: Tensor) -> Self {
        let folder = Self::new();
        folder.write_echo("echo.tflite", tensor);
        folder
    }

    pub(crate) fn write_echo(&self, name: &str, tensor: Tensor) {
        let mut graph = Graph::new();
        let input = graph.input(tensor);
        graph.mark_output(input);
        fs::write(self.path(name), graph.build()).unwrap();
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_arenite"));
        command.args(line.split_whitespace()).current_dir(&self.0);
        command
    }

    pub(crate) fn call(&self, line: &str, status: i32) -> (String, String) {
        let output = self.command(line).output().unwrap();
        let [out, errors] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "{line}: {errors}");
        (out, errors)
    }

    pub(crate) fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.call(&format!("{line} --json"), 0).0).unwrap()
    }

    /// The message of a call that is refused and writes nothing.
    pub(crate) fn refusal(&self, line: &str) -> String {
        let files = || fs::read_dir(&self.0).unwrap().count();
        let (before, (out, errors)) = (files(), self.call(&format!("{line} -o out.npy"), 1));
        assert_eq!((files(), out.as_str(), errors.lines().count()), (before, "", 1), "{errors}");
        errors
    }

    /// The last bytes of a file, which are an array's values.
    pub(crate) fn tail(&self, name: &str, bytes: usize) -> Vec<u8> {
        let mut file = fs::read(self.path(name)).unwrap();
        file.split_off(file.len() - bytes)
    }

    pub(crate) fn write_array(&self, name: &str, element: TensorType, shape: &[u64], bytes: &[u8]) {
        let mut file = npy::create(&self.path(name), element, shape).unwrap();
        file.write_all(bytes).unwrap();
        file.commit().unwrap();
    }

    pub(crate) fn answers_as_tflm(&self, model: &str, options: &str) {
        self.call(&format!("run {model} -i input0.npy -o answer.npy {options}"), 0);
        assert_eq!(self.tail("answer.npy", 25), self.tail("output0.npy", 25), "{options}");
    }
}
