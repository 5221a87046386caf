//! What `run` has to print, in either form.

use std::io;

use arenite_host::classes::{self, Ranked};
use arenite_host::detect::Found;
use arenite_host::files::Origin;
use arenite_host::{Frame, Interface, LoadedModel, Port};

/// Prints as results come, so that a sequence takes constant memory.
pub(super) trait Printer {
    fn print(&mut self, inference: &Inference<'_>) -> io::Result<()>;

    fn finish(&mut self, model: &LoadedModel) -> io::Result<()>;
}

pub(super) struct Inference<'a> {
    pub frame: &'a Frame,
    pub origin: &'a Origin,
    /// If boxes are wanted.
    pub found: Option<&'a Found>,
}

/// What is wanted of the outputs.
#[derive(Clone, Copy)]
pub(super) struct Selection<'a> {
    pub interface: &'a Interface,
    pub has_values: bool,
    /// The names of the classes, if there are any.
    pub labels: &'a [String],
    /// How many of the best classes to print.
    pub top: usize,
}

impl<'a> Selection<'a> {
    /// The best classes, if the labels fit this output.
    pub(super) fn rankings(&self, port: &Port, bytes: &[u8]) -> Option<Vec<Vec<Ranked<'a>>>> {
        let fits = !self.labels.is_empty() && self.labels.len() == classes::count(port);
        fits.then(|| classes::best(port, bytes, self.labels, self.top))
    }
}
