//! Spectral subtraction: following each channel's steady noise, and taking it away.

/// A low-pass filter for each channel's level. Its output is the estimate of the noise.
#[derive(Clone, Copy, Debug)]
pub struct NoiseFilter {
    /// The weights of the new level and of the old estimate, for even and for odd channels.
    pub weights: [[u32; 2]; 2],
    /// The share of a level that always remains.
    pub floor: u32,
    /// The fractional bits of the weights and the floor.
    pub weight_bits: u32,
    /// The fractional bits of an estimate.
    pub estimate_bits: u32,
    /// Whether an estimate drops at once to a level that is below it.
    pub clamps: bool,
}

impl NoiseFilter {
    /// A channel's next estimate.
    #[inline(always)]
    pub fn follow(&self, channel: usize, level: u32, estimate: u32) -> u32 {
        let level = level.wrapping_shl(self.estimate_bits);
        let [new, old] = self.weights[channel % 2];
        let weigh = |value: u32, weight: u32| u64::from(value) * u64::from(weight);
        let sum = weigh(level, new).wrapping_add(weigh(estimate, old));
        let estimate = sum.wrapping_shr(self.weight_bits) as u32;
        if self.clamps { estimate.min(level) } else { estimate }
    }

    /// What is left of a level without the noise.
    #[inline(always)]
    pub fn subtract(&self, level: u32, estimate: u32) -> u32 {
        let above = level.wrapping_shl(self.estimate_bits).saturating_sub(estimate);
        let floor = (u64::from(level) * u64::from(self.floor)).wrapping_shr(self.weight_bits);
        above.wrapping_shr(self.estimate_bits).max(floor as u32)
    }
}
