//! Prints a recording.

use core::fmt;

use super::{Recording, Tally};
use crate::{Category, Tier};

const HEADER: &str =
    "memory  category             requested       used  count       live       peak";

impl<A, const M: usize> Recording<A, M> {
    /// For each memory that was used: the categories that were, then their total.
    fn lines(&self) -> impl Iterator<Item = (usize, &'static str, Tally)> {
        let tiers = (0..=u8::MAX).take(M).map(Tier::new);
        let lines = tiers.flat_map(move |tier| {
            let line = move |name, tally| (tier.index(), name, tally);
            let categories = Category::ALL.iter();
            categories
                .map(move |&category| line(category.name(), self.tally(tier, category)))
                .chain([line("total", self.tier(tier))])
        });
        lines.filter(|(.., tally)| tally.count() > 0)
    }
}

impl<A, const M: usize> fmt::Display for Recording<A, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(HEADER)?;
        self.lines().try_for_each(|(memory, name, tally)| {
            let (requested, used, count) = (tally.requested(), tally.used(), tally.count());
            write!(f, "\n{memory:>6}  {name:<19} {requested:>10} {used:>10} {count:>6}")?;
            write!(f, " {:>10} {:>10}", tally.live(), tally.peak())
        })
    }
}

#[cfg(feature = "defmt")]
impl<A, const M: usize> defmt::Format for Recording<A, M> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "memory\tcategory\trequested\tused\tcount\tlive\tpeak");
        for (memory, name, tally) in self.lines() {
            defmt::write!(
                f,
                "\n{=usize}\t{=str}\t{=u64}\t{=u64}\t{=u64}\t{=usize}\t{=usize}",
                memory,
                name,
                tally.requested(),
                tally.used(),
                tally.count(),
                tally.live(),
                tally.peak(),
            );
        }
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Tally {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(
            f,
            "requested {=u64}, used {=u64}, count {=u64}, live {=usize}, peak {=usize}",
            self.requested(),
            self.used(),
            self.count(),
            self.live(),
            self.peak(),
        );
    }
}
