//! Descriptions of chips: those in the crate's folder `chips`, and the user's own in the same form.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use arenite_prepare::host::{Cache, Memory};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::{Deserialize, Deserializer, de};

use crate::markup::for_terminal;
use crate::size;

macro_rules! built_in {
    ($($name:literal),*) => {
        /// Each chip's name, and its description.
        pub const BUILT_IN: &[(&str, &str)] =
            &[$(($name, include_str!(concat!("../chips/", $name, ".toml")))),*];
    };
}

built_in!(
    "esp32-c3",
    "esp32-p4",
    "esp32-s3",
    "nrf52840",
    "rp2040",
    "rp2350",
    "stm32h743",
    "stm32l4r5",
    "stm32n657"
);

/// No description comes near it.
const MOST_BYTES: u64 = 1 << 16;

/// A chip on a board.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Chip {
    /// As its maker writes it.
    pub name: String,
    /// Where the figures come from, and what they leave out.
    #[serde(default)]
    pub source: String,
    /// The name of its processor core.
    #[serde(default)]
    pub core: String,
    /// One of [`backends::NAMES`](crate::backends::NAMES).
    pub backend: String,
    /// The core's clock.
    pub clock_mhz: f64,
    /// The cycles that its core takes for each that the backend estimates.
    #[serde(default = "one")]
    pub cycle_factor: f64,
    /// The data cache in front of the flash, and of every memory but the first.
    #[serde(default, deserialize_with = "cache")]
    pub cache: Cache,
    /// Where the firmware and the model lie.
    pub flash: Store,
    /// The fastest first.
    pub memories: Vec<Store>,
    /// The file that describes it, unless it is built in.
    #[serde(skip)]
    pub path: Option<PathBuf>,
}

/// Flash, or a memory.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Store {
    /// Flash needs none.
    #[serde(default)]
    pub name: String,
    /// In bytes.
    #[serde(deserialize_with = "size")]
    pub size: u64,
    /// The cycles that moving a byte takes.
    pub cost: Option<u32>,
}

/// Why a chip has no description.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum ChipError {
    #[error("it is no file ({0}), and none of {names}", names = Vec::from_iter(BUILT_IN.iter().map(|it| it.0)).join(", "))]
    Unknown(std::io::Error),
    #[error("it is longer than {MOST_BYTES} bytes, which no description of a chip is")]
    TooLong,
    #[error("line {line}: {}", for_terminal(message))]
    Malformed { line: usize, message: String },
    #[error("its {0}")]
    Impossible(&'static str),
}

impl Chip {
    /// The built-in chip of this name, in either case and with or without its hyphen. Otherwise the
    /// description in the file at this path.
    ///
    /// # Errors
    /// If there is neither, or the file describes no chip.
    pub fn find(name: &str) -> Result<Self, ChipError> {
        let plain = |name: &str| name.to_lowercase().replace(['-', '_'], "");
        match BUILT_IN.iter().find(|(known, _)| plain(known) == plain(name)) {
            Some((_, text)) => Self::parse(text),
            None => {
                let text = read(name.as_ref()).map_err(ChipError::Unknown)?;
                Ok(Self { path: Some(name.into()), ..Self::parse(&text)? })
            }
        }
    }

    fn parse(text: &str) -> Result<Self, ChipError> {
        if text.len() as u64 > MOST_BYTES {
            return Err(ChipError::TooLong);
        }
        let chip: Self = toml::from_str(text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            ChipError::Malformed {
                line: before.split('\n').count(),
                message: error.message().into(),
            }
        })?;
        chip.flaw().map_or(Ok(chip), |flaw| Err(ChipError::Impossible(flaw)))
    }

    fn flaw(&self) -> Option<&'static str> {
        let is_positive = |number: f64| number.is_finite() && number > 0.0;
        let mut costs = self.memories.iter().chain([&self.flash]).filter_map(|store| store.cost);
        let mut names = self.memories.iter().map(|memory| &memory.name);
        let mut texts = [&self.name, &self.source, &self.core].into_iter().chain(names.clone());
        if !is_positive(self.clock_mhz) || !is_positive(self.cycle_factor) {
            Some("clock and its cycle factor must be positive numbers")
        } else if self.name.is_empty() {
            Some("name must not be empty")
        } else if self.memories.is_empty() || names.any(String::is_empty) {
            Some("memories must be one or more, each with a name")
        } else if !costs.all(|cost| (1..=arenite::limits::COST).contains(&cost)) {
            Some("costs must be from 1 to 65536")
        } else if !texts.all(|text| for_terminal(text) == *text) {
            Some("texts must be one line each, with no control characters")
        } else {
            None
        }
    }

    /// The time of so many cycles of its kernels, and so many of waiting for memory.
    pub fn milliseconds(&self, cycles: u64, wait_cycles: u64) -> f64 {
        (cycles as f64 * self.cycle_factor + wait_cycles as f64) / self.clock_mhz / 1000.0
    }

    /// The user's memories, with the costs of those that have their names here. Without any, its own.
    pub(crate) fn memories(&self, given: &[Memory]) -> Vec<Memory> {
        let own = self.memories.iter().map(|it| Memory {
            name: it.name.clone(),
            size: Some(it.size),
            cost: it.cost,
        });
        let cost = |name: &str| own.clone().find(|it| it.name == name)?.cost;
        let given =
            given.iter().map(|it| Memory { cost: it.cost.or(cost(&it.name)), ..it.clone() });
        if given.len() == 0 { own.clone().collect() } else { given.collect() }
    }
}

fn read(path: &Path) -> std::io::Result<String> {
    let mut text = String::new();
    let decoded = DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding_rs::UTF_8))
        .bom_override(true)
        .strip_bom(true)
        .build(File::open(path)?);
    decoded.take(MOST_BYTES + 1).read_to_string(&mut text)?;
    Ok(text)
}

fn one() -> f64 {
    1.0
}

/// A number of bytes, or a text with a suffix.
fn size<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "a size is bytes, or a text such as \"512KiB\"")]
    enum Size {
        Bytes(u64),
        Text(String),
    }
    match Size::deserialize(deserializer)? {
        Size::Bytes(bytes) => Ok(bytes),
        Size::Text(text) => size::parse(&text).map_err(de::Error::custom),
    }
}

fn cache<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Cache, D::Error> {
    size::parse_cache(&String::deserialize(deserializer)?).map_err(de::Error::custom)
}

#[cfg(test)]
mod tests {
    use super::*;

    const LEAST: &str = "name = 'X'\nbackend = 'portable'\nclock_mhz = 100\nflash = { size = 4096 }\n\
        memories = [{ name = 'ram', size = '2K', cost = 3 }]\n";

    #[test]
    fn every_built_in_chip_has_a_source_and_a_backend() {
        for (name, _) in BUILT_IN {
            let chip = Chip::find(&name.to_uppercase().replace('-', "")).unwrap();
            assert!(
                chip.source.len() > 20 && crate::backends::named(&chip.backend).is_ok(),
                "{name}"
            );
        }
    }

    #[test]
    fn given_memories_replace_the_chips_and_keep_their_costs() {
        let chip = Chip::parse(LEAST).unwrap();
        let memory = |size, cost| vec![Memory { name: "ram".into(), size: Some(size), cost }];
        assert_eq!(chip.memories(&[]), memory(2048, Some(3)));
        assert_eq!(chip.memories(&memory(100, None)), memory(100, Some(3)));
        assert_eq!(chip.milliseconds(150_000, 50_000), 2.0);
    }

    #[test]
    fn a_refusal_names_the_line_or_the_figure() {
        let refusal = |from, to| Chip::parse(&LEAST.replace(from, to)).unwrap_err().to_string();
        assert!(refusal("'2K'", "'2KB'").starts_with("line 5: the suffix is ambiguous"));
        assert!(refusal("clock_mhz", "clock").starts_with("line 3: unknown field `clock`"));
        assert!(refusal("'X'", "''").contains("name"));
        assert!(refusal("100", "0").contains("clock"));
        assert!(refusal("'X'", r#""\u001b[2J""#).contains("control characters"));
    }
}
