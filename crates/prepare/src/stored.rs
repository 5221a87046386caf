//! The options as a prepared file stores them. Every later release reads them, to prepare it again.
//!
//! A later release may add keys, which it leaves out unless they are chosen. An unknown key is
//! refused, since preparing again without it would give another program.

use arenite::Model;
use serde::{Deserialize, Serialize};
use serde_json::json;
use twox_hash::XxHash32;

use crate::settings::Settings;
use crate::slim::Savings;
use crate::{Error, archive};

/// The name of the metadata entry.
pub(crate) const METADATA: &str = "arenite.options";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    /// Of the file that was prepared, which follows the program.
    original_bytes: usize,
    original_checksum: u32,
    options: Settings,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    saved: Option<Savings>,
}

/// Where preparing put the original.
fn after_program(model: Model<'_>) -> Option<&[u8]> {
    let program = model.metadata(arenite::internals::PROGRAM_METADATA)?;
    model.bytes().get(program.range().end..)
}

/// The one key that every version has.
#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

impl Savings {
    /// Those of `model`, if it is a slim file.
    pub fn of(model: Model<'_>) -> Option<Self> {
        serde_json::from_slice::<Record>(model.metadata(METADATA)?.bytes()).ok()?.saved
    }
}

impl Settings {
    /// The settings that `model` was prepared with, and the file that it was prepared from. If a
    /// tool has rewritten the file since, that is the file itself.
    ///
    /// # Errors
    /// If they are damaged, or from a later release.
    pub fn stored_in(model: Model<'_>) -> Result<Option<(Self, &[u8])>, Error> {
        let Some(text) = model.metadata(METADATA) else { return Ok(None) };
        let unreadable = |error: serde_json::Error| Error::StoredOptions(error.to_string());
        let Versioned { version } = serde_json::from_slice(text.bytes()).map_err(unreadable)?;
        if version != VERSION {
            return Err(Error::StoredOptions(format!("they have version {version}")));
        }
        let record: Record = serde_json::from_slice(text.bytes()).map_err(unreadable)?;
        if record.options.memories.len() > arenite::limits::MEMORIES {
            return Err(Error::StoredOptions("they have too many memories".into()));
        }
        let original = after_program(model).and_then(|rest| {
            let (original, appended) = rest.split_at_checked(record.original_bytes)?;
            let is_intact = XxHash32::oneshot(0, original) == record.original_checksum;
            is_intact.then_some(if archive::is_directory(appended) { original } else { rest })
        });
        Ok(Some((record.options, original.unwrap_or(model.bytes()))))
    }

    /// The metadata entry for a file that is prepared from `original`.
    pub(crate) fn record(&self, original: &[u8], saved: Option<Savings>) -> Vec<u8> {
        let (original_bytes, original_checksum) = (original.len(), XxHash32::oneshot(0, original));
        let record = Record {
            version: VERSION,
            original_bytes,
            original_checksum,
            options: self.clone(),
            saved,
        };
        if saved.is_none() {
            return serde_json::to_vec(&record).unwrap_or_default();
        }
        // A slim file leaves out what a reader takes by default.
        let mut record = json!(record);
        for (key, defaults) in
            [("options", json!(Settings::default())), ("saved", json!(Savings::default()))]
        {
            if let Some(fields) = record[key].as_object_mut() {
                fields.retain(|name, value| defaults.get(name) != Some(value));
            }
        }
        record.to_string().into()
    }
}

#[cfg(test)]
mod tests {
    use arenite_testkit::{File, Graph};

    use super::*;
    use crate::settings::Goal;

    fn read(version: u32, options: &str) -> Result<Settings, String> {
        let lengths = r#""original_bytes": 0, "original_checksum": 0"#;
        let record = format!(r#"{{"version": {version}, {lengths}, "options": {options}}}"#);
        let file = File::new(Graph::new()).metadata(METADATA, record.as_bytes()).build();
        let stored = Settings::stored_in(Model::new(&file).unwrap());
        stored.map(|stored| stored.unwrap().0).map_err(|error| error.to_string())
    }

    #[test]
    fn the_options_of_a_later_release_are_refused_and_not_dropped() {
        let least = Settings { goal: Some(Goal::Ram), ..Settings::default() };
        assert_eq!(read(1, r#"{"goal": "ram"}"#), Ok(least));
        assert!(read(1, r#"{"cores": 2}"#).unwrap_err().contains("`cores`"));
        assert!(read(2, "[2]").unwrap_err().contains("version 2"));
    }
}
