//! Sorts Thumb instructions into the kinds that take different times.

const PC: u16 = 15;
/// Stands for any register of the FPU, from which no address is made.
const FLOAT: u16 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A load of one register. `address` has a bit for each register that its address reads.
    Load {
        register: u16,
        address: u32,
    },
    /// A store with a register offset.
    IndexedStore {
        address: u32,
    },
    IfThen,
    /// Any other, and the cycles that it adds if it branches.
    Fixed {
        cycles: u32,
        refill: u32,
    },
}

const fn fixed(cycles: u32) -> Kind {
    Kind::Fixed { cycles, refill: 1 }
}

const LOADED_BRANCH: Kind = Kind::Fixed { cycles: 2, refill: 3 };

fn multiple(registers: u16) -> Kind {
    Kind::Fixed { cycles: 1 + registers.count_ones(), refill: 2 }
}

/// `width` bits, from the `lowest` up.
fn field(halfword: u16, lowest: u8, width: u8) -> u16 {
    halfword >> lowest & ((1 << width) - 1)
}

fn transfer(is_load: bool, register: u16, base: u16, index: Option<u16>) -> Kind {
    let address = 1 << base | index.map_or(0, |index| 1 << index);
    match (is_load, index) {
        (true, _) if register == PC => LOADED_BRANCH,
        (true, _) => Kind::Load { register, address },
        (false, Some(_)) => Kind::IndexedStore { address },
        (false, None) => fixed(1),
    }
}

/// The kind of a 16-bit instruction.
pub(crate) fn narrow(code: u16) -> Kind {
    const SP: u16 = 13;
    let (is_load, register, base) = (field(code, 11, 1) == 1, code & 7, field(code, 3, 3));
    match code >> 8 {
        // BX, BLX, and moves and additions that can reach the program counter.
        0x44..=0x47 => Kind::Fixed { cycles: 1, refill: 2 },
        0x48..=0x4F => transfer(true, field(code, 8, 3), PC, None),
        0x50..=0x5F => transfer(code >= 0x5600, register, base, Some(field(code, 6, 3))),
        0x60..=0x8F => transfer(is_load, register, base, None),
        0x90..=0x9F => transfer(is_load, field(code, 8, 3), SP, None),
        // PUSH and POP.
        0xB4 | 0xB5 | 0xBC | 0xBD => multiple(field(code, 0, 9)),
        0xBF if code & 15 != 0 => Kind::IfThen,
        0xC0..=0xCF => multiple(field(code, 0, 8)),
        _ => fixed(1),
    }
}

/// The kind of a 32-bit instruction.
pub(crate) fn wide(first: u16, second: u16) -> Kind {
    let (is_load, base) = (field(first, 4, 1) == 1, first & 15);
    match first >> 4 {
        // TBB and TBH.
        0xE8D if second >> 5 == 0x780 => LOADED_BRANCH,
        0xE80..=0xE9F if field(first, 6, 1) == 0 => multiple(second),
        // LDRD and STRD.
        0xE80..=0xE9F => fixed(3),
        // VMOV of two registers.
        0xEC4 | 0xEC5 => fixed(2),
        // VLDR and VSTR, of a double and of a single.
        0xED0..=0xEDF if field(first, 5, 1) == 0 => match field(second, 8, 1) {
            1 => fixed(3),
            _ => transfer(is_load, FLOAT, base, None),
        },
        // VLDM, VSTM, VPUSH and VPOP count their words.
        0xEC0..=0xEDF => fixed(1 + u32::from(second & 0xFF)),
        0xEE0..=0xEEF if field(second, 4, 1) == 0 => fixed(float_cycles(first, second)),
        0xF80..=0xF9F => {
            let has_index = base != PC && field(first, 7, 1) == 0 && field(second, 11, 1) == 0;
            transfer(is_load, second >> 12, base, has_index.then_some(second & 15))
        }
        // SDIV and UDIV take from 2 to 12, by their operands.
        0xFB9 | 0xFBB => fixed(6),
        _ => fixed(1),
    }
}

fn float_cycles(first: u16, second: u16) -> u32 {
    match (field(first, 7, 1), field(first, 4, 2)) {
        // VMLA and VFMA, and their negations.
        (0, 0 | 1) | (1, 1 | 2) => 3,
        // VDIV and VSQRT.
        (1, 0) => 14,
        (1, 3) if first & 15 == 1 && field(second, 6, 2) == 3 => 14,
        _ => 1,
    }
}
