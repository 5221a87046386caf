//! The vector layer: the few operations over which every SIMD kernel is written once.

/// What a packed layout depends on. It is plain data, so any host can plan for any processor.
#[derive(Clone, Copy)]
pub(super) struct Isa {
    /// The 32-bit words in a register.
    pub(super) lanes: usize,
    /// The `i8` values that one word holds for [`Vector::dot`]: two widened ones, or four.
    pub(super) group: usize,
    /// Whether `dot` takes its inputs unsigned, so that they are staged with 128 added.
    pub(super) unsigned: bool,
}

impl Isa {
    pub(super) const AVX2: Self = Self { lanes: 8, group: 2, unsigned: false };
    pub(super) const AVX512: Self = Self { lanes: 16, group: 4, unsigned: true };
    pub(super) const NEON: Self = Self { lanes: 4, group: 4, unsigned: false };
}

/// The size of the widest register.
pub(super) const WIDEST: usize = 64;

/// The methods of a vector unit. A value of the type proves that the processor has it.
///
/// Methods that take a pointer require that it be valid for the bytes they name, at any alignment.
pub(super) trait Vector: Copy {
    const ISA: Isa;
    const BYTES: usize = Self::ISA.lanes * 4;
    /// The number of registers, which sets the size of a tile. Emulation has none.
    const REGISTERS: usize;

    /// A register, whose bits each method reads in its own way.
    type Reg: Copy;
    /// Multipliers for each lane, in the form that `rescale` likes.
    type Scale: Copy;
    /// A 256-byte table, in the form that `lookup` likes.
    type Table;

    /// Calls `f` where the unit's instructions are enabled. It must be inlined to gain from them.
    fn enter<R>(self, f: impl FnOnce() -> R) -> R;

    /// Reads a register.
    unsafe fn load(self, from: *const u8) -> Self::Reg;
    /// Writes a register.
    unsafe fn store(self, to: *mut u8, value: Self::Reg);
    /// Reads half a register of `i8` as `i16`.
    unsafe fn load_as_i16(self, from: *const u8) -> Self::Reg;
    /// Reads a quarter of a register of `i8` as `i32`.
    unsafe fn load_as_i32(self, from: *const u8) -> Self::Reg;
    /// Reads a quarter of a register from each of the first `group` rows. Word `i` holds their
    /// values `i`, as the inputs of `dot`.
    unsafe fn interleave(self, rows: [*const u8; 4]) -> Self::Reg;

    fn splat(self, word: i32) -> Self::Reg;
    fn add(self, a: Self::Reg, b: Self::Reg) -> Self::Reg;
    fn mul(self, a: Self::Reg, b: Self::Reg) -> Self::Reg;
    fn max(self, a: Self::Reg, b: Self::Reg) -> Self::Reg;
    fn and(self, a: Self::Reg, b: Self::Reg) -> Self::Reg;
    /// Keeps the sign. The counts lie in `0..32`.
    fn shift_right(self, words: Self::Reg, counts: Self::Reg) -> Self::Reg;
    fn add_i16(self, a: Self::Reg, b: Self::Reg) -> Self::Reg;
    /// The sum of the words of each register.
    fn totals(self, values: [Self::Reg; 4]) -> [i32; 4];

    /// Adds to each word the dot product of that word's group of inputs and of weights.
    fn dot(self, sums: Self::Reg, inputs: Self::Reg, weights: Self::Reg) -> Self::Reg;
    /// Adds every product of two `i16` to some word.
    fn dot_i16(self, sums: Self::Reg, a: Self::Reg, b: Self::Reg) -> Self::Reg;

    fn mul_add_f32(self, sums: Self::Reg, a: Self::Reg, b: Self::Reg) -> Self::Reg;
    /// A NaN in `value` passes.
    fn clamp_f32(self, value: Self::Reg, min: Self::Reg, max: Self::Reg) -> Self::Reg;
    fn totals_f32(self, values: [Self::Reg; 4]) -> [f32; 4];

    /// Takes the parts of a [`Multiplier`](crate::multiplier::Multiplier), with shifts in `-31..=31`.
    fn scale(self, mantissas: Self::Reg, shifts: Self::Reg) -> Self::Scale;
    /// Applies multipliers.
    fn rescale(self, sums: Self::Reg, scale: &Self::Scale) -> Self::Reg;
    /// The same, if every shift is negative. Unless `SIGNED`, a negative result may be one higher.
    #[inline(always)]
    fn reduce<const SIGNED: bool>(self, sums: Self::Reg, scale: &Self::Scale) -> Self::Reg {
        self.rescale(sums, scale)
    }
    /// Whether every word is negative.
    fn all_negative(self, words: Self::Reg) -> bool;
    /// The words of four registers as bytes, in order: plus the zero point, then clamped.
    fn narrow(self, words: [Self::Reg; 4], ending: Ending) -> Self::Reg;

    fn table(self, table: &[u8; 256]) -> Self::Table;
    fn lookup(self, table: &Self::Table, bytes: Self::Reg) -> Self::Reg;

    /// A register's bytes, at the start of an array.
    #[inline(always)]
    fn spill(self, value: Self::Reg) -> [u8; WIDEST] {
        let mut bytes = [0; WIDEST];
        // SAFETY: no register is wider than the array.
        unsafe { self.store(bytes.as_mut_ptr(), value) };
        bytes
    }

    /// The register at the start of `bytes`; zero if they are too few.
    #[inline(always)]
    fn read(self, bytes: &[u8]) -> Self::Reg {
        if bytes.len() >= Self::BYTES {
            // SAFETY: the length is checked.
            unsafe { self.load(bytes.as_ptr()) }
        } else {
            self.splat(0)
        }
    }

    /// Writes as much of a register as fits in `bytes`.
    #[inline(always)]
    fn write(self, bytes: &mut [u8], value: Self::Reg) {
        if bytes.len() >= Self::BYTES {
            // SAFETY: the length is checked.
            unsafe { self.store(bytes.as_mut_ptr(), value) };
        } else {
            bytes.copy_from_slice(&self.spill(value)[..bytes.len()]);
        }
    }
}

/// The last steps of an `i8` output.
#[derive(Clone, Copy)]
pub(super) struct Ending {
    pub(super) zero_point: i8,
    pub(super) min: i8,
    pub(super) max: i8,
}

impl Ending {
    #[inline(always)]
    pub(super) fn new(zero_point: i8, clamp: crate::Clamp) -> Self {
        let (min, max) = (clamp.min.clamp(-128, 127) as i8, clamp.max.clamp(-128, 127) as i8);
        Self { zero_point, min, max }
    }
}
