//! What the user is told about files, kept short for thousands of them.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::Path;

const MOST_NOTES: usize = 20;

#[derive(Debug)]
pub(super) struct Notes {
    notify: fn(&str),
    told: RefCell<HashSet<String>>,
}

impl Notes {
    pub(super) fn new(notify: fn(&str)) -> Self {
        Self { notify, told: RefCell::default() }
    }

    /// Each note is given once, for the first file that it applies to.
    pub(super) fn tell(&self, path: &Path, note: &str) {
        let mut told = self.told.borrow_mut();
        if told.len() > MOST_NOTES || !told.insert(note.into()) {
            return;
        }
        (self.notify)(&match note.strip_prefix("warning: ") {
            _ if told.len() > MOST_NOTES => {
                "there are more notes; run a file alone for its own".into()
            }
            Some(warning) => format!("warning: {}: {warning}", path.display()),
            None => format!("{}: {note}", path.display()),
        });
    }
}
