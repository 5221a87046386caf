//! Sizes in bytes, as people type them.

use std::num::ParseIntError;

use arenite::limits;
use arenite_prepare::host::Cache;

/// Why a text is no size.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum SizeError {
    #[error("write bytes, or a number with kB, MB, GB, K, KiB, M, MiB, G or GiB")]
    Malformed(#[source] Option<ParseIntError>),
    #[error("the suffix is ambiguous; write kB for 1000 or KiB for 1024")]
    AmbiguousSuffix,
    #[error("it is not a whole number of bytes")]
    Fractional,
    #[error("it is too large")]
    TooLarge,
    #[error(
        "a cache's line is a power of two, up to {} bytes and up to its size",
        limits::CACHE_LINE
    )]
    Line,
}

/// Reads `4096`, `0x1000`, `4kB`, `1.5MB` (powers of ten), or `4K`, `4KiB`, `1M`, `1MiB` (powers
/// of two).
///
/// # Errors
/// If the text has none of these forms, or is no whole number of bytes that a `u64` holds.
pub fn parse(text: &str) -> Result<u64, SizeError> {
    let malformed = |cause| SizeError::Malformed(Some(cause));
    let text = text.trim().replace('_', "");
    if let Some(digits) = text.strip_prefix("0x") {
        return u64::from_str_radix(digits, 16).map_err(malformed);
    }
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit: u128 = match &text[number.len()..] {
        "" | "B" => 1,
        "kB" => 1_000,
        "MB" => 1_000_000,
        "GB" => 1_000_000_000,
        "K" | "KiB" => 1 << 10,
        "M" | "MiB" => 1 << 20,
        "G" | "GiB" => 1 << 30,
        "KB" | "kb" | "k" => return Err(SizeError::AmbiguousSuffix),
        _ => return Err(SizeError::Malformed(None)),
    };
    let number = number.trim_end();
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: u64 = format!("{whole}{fraction}").parse().map_err(malformed)?;
    let divisor = 10u128.checked_pow(fraction.len() as u32).ok_or(SizeError::Malformed(None))?;
    let scaled = u128::from(digits) * unit;
    if !scaled.is_multiple_of(divisor) {
        return Err(SizeError::Fractional);
    }
    u64::try_from(scaled / divisor).or(Err(SizeError::TooLarge))
}

/// Reads a cache as `SIZE[:LINE]`. A line has 32 bytes by default, and a size of 0 is no cache.
///
/// # Errors
/// If either is no size, or no cache has such a line.
pub fn parse_cache(text: &str) -> Result<Cache, SizeError> {
    let (bytes, line) = text.split_once(':').unwrap_or((text, "32"));
    let (bytes, line) = (parse(bytes)?.try_into().or(Err(SizeError::TooLarge))?, parse(line)?);
    if bytes == 0 {
        return Ok(Cache::default());
    }
    let is_possible =
        line.is_power_of_two() && line <= (limits::CACHE_LINE as u64).min(u64::from(bytes));
    is_possible.then_some(Cache { bytes, line: line as u32 }).ok_or(SizeError::Line)
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_every_suffix_and_refuses_the_rest() {
        let sizes = ["0", "4_096", "0x400", "3 kB", "1.5MB", "2K", "0.5KiB", "1M", "1GiB"];
        let bytes = [0, 4096, 1024, 3000, 1_500_000, 2048, 512, 1 << 20, 1 << 30];
        assert_eq!(sizes.map(|text| super::parse(text).unwrap()), bytes);
        for text in ["", "K", "-1", "1KB", "1.5", "0.1K", "1.2.3M", "1e3", "99999999999999999G"] {
            assert!(super::parse(text).is_err(), "{text}");
        }
    }
}
