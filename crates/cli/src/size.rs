//! Sizes in bytes, as people type them.

use anyhow::{Context, Result, bail, ensure};

/// Reads `4096`, `0x1000`, `4kB`, `1.5MB` (powers of ten), or `4K`, `4KiB`, `1M`, `1MiB` (powers
/// of two).
pub(crate) fn parse(text: &str) -> Result<u64> {
    const FORMS: &str = "write bytes, or a number with kB, MB, GB, K, KiB, M, MiB, G or GiB";
    let text = text.trim().replace('_', "");
    if let Some(digits) = text.strip_prefix("0x") {
        return u64::from_str_radix(digits, 16).context(FORMS);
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
        "KB" | "kb" | "k" => bail!("the suffix is ambiguous; write kB for 1000 or KiB for 1024"),
        _ => bail!(FORMS),
    };
    let number = number.trim_end();
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: u64 = format!("{whole}{fraction}").parse().context(FORMS)?;
    let divisor = 10u128.checked_pow(fraction.len() as u32).context(FORMS)?;
    let scaled = u128::from(digits) * unit;
    ensure!(scaled.is_multiple_of(divisor), "it is not a whole number of bytes");
    u64::try_from(scaled / divisor).ok().context("it is too large")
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
