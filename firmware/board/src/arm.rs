//! Arm's MPS2 and MPS3 boards, under `-icount shift=7`.

pub use cortex_m_rt::entry;

const NANOSECONDS_PER_INSTRUCTION: u64 = 128;
const NANOSECONDS_PER_TICK: u64 = if cfg!(any(board = "m33", board = "m55")) { 50 } else { 40 };
const FPGA: usize = if cfg!(board = "m55") {
    0x5930_2000
} else if cfg!(board = "m33") {
    0x5030_2000
} else {
    0x4002_8000
};

/// Call this first.
pub fn start() {
    // The M0's stand-in is an M3, which has to be told to fault on unaligned accesses.
    if cfg!(board = "m0") {
        const CONFIGURATION: *mut u32 = 0xE000_ED14 as *mut u32;
        // SAFETY: every Cortex-M has this register, and code for the M0 aligns all its accesses.
        unsafe { CONFIGURATION.write_volatile(CONFIGURATION.read_volatile() | 1 << 3) };
    }
}

/// A point in the stream of instructions.
#[derive(Clone, Copy, Debug, Default)]
pub struct Instant {
    ticks: u32,
    centiseconds: u32,
}

impl Instant {
    /// The present one.
    #[inline(always)]
    pub fn now() -> Self {
        // SAFETY: both are counters of the board, and reading them changes nothing.
        let read = |offset: usize| unsafe { ((FPGA + offset) as *const u32).read_volatile() };
        Self { ticks: read(0x18), centiseconds: read(0x14) }
    }

    /// The instructions since `start`.
    pub fn since(self, start: Self) -> u64 {
        // The slow counter tells how often the fast one has wrapped.
        let ticks = u64::from(self.ticks.wrapping_sub(start.ticks));
        let centiseconds = u64::from(self.centiseconds.wrapping_sub(start.centiseconds));
        let roughly = centiseconds * (10_000_000 / NANOSECONDS_PER_TICK);
        let wraps = (roughly + (1 << 31)).saturating_sub(ticks) >> 32;
        let nanoseconds = (ticks + (wraps << 32)) * NANOSECONDS_PER_TICK;
        (nanoseconds + NANOSECONDS_PER_INSTRUCTION / 2) / NANOSECONDS_PER_INSTRUCTION
    }
}

#[inline(always)]
pub(crate) fn stack_pointer() -> *mut u32 {
    let pointer;
    // SAFETY: it only reads a register.
    unsafe { core::arch::asm!("mov {}, sp", out(reg) pointer, options(nomem, nostack)) };
    pointer
}

#[cortex_m_rt::exception(trampoline = false)]
unsafe fn HardFault() -> ! {
    crate::exit(crate::FAULTED)
}
