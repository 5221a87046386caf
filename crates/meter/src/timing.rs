//! The cycles of a run of instructions, with no wait states.

use crate::thumb::{self, Kind};

/// Instructions that follow each other, of which only the last may branch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Block {
    /// How many they are.
    pub instructions: u32,
    /// What they take if the last does not branch.
    pub cycles: u32,
    /// What that adds if it does.
    pub refill: u32,
    /// The register that the last has loaded, if it is a single load.
    loaded: Option<u16>,
    ends_narrow: bool,
}

impl Block {
    /// Adds an instruction of one halfword or two.
    pub fn push(&mut self, first: u16, second: Option<u16>) {
        let kind = second.map_or(thumb::narrow(first), |second| thumb::wide(first, second));
        let (cycles, refill) = match kind {
            // It overlaps the load before it, unless its address waits for that.
            Kind::Load { address, .. } | Kind::IndexedStore { address } => {
                (2 - u32::from(self.loaded.is_some_and(|register| address >> register & 1 == 0)), 0)
            }
            Kind::IfThen => (u32::from(!self.ends_narrow), 1),
            Kind::Fixed { cycles, refill } => (cycles, refill),
        };
        *self = Self {
            instructions: self.instructions + 1,
            cycles: self.cycles + cycles,
            refill,
            loaded: if let Kind::Load { register, .. } = kind { Some(register) } else { None },
            ends_narrow: second.is_none(),
        };
    }
}

/// The further cycles of an access that the bus has to split.
pub fn misalignment(address: u32, bytes: u32) -> u32 {
    match (bytes, address % 4) {
        (4, 1 | 3) => 2,
        (4, 2) | (2, 1 | 3) => 1,
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Codes as a disassembler prints them.
    fn block(codes: &[u32]) -> Block {
        let mut block = Block::default();
        for &code in codes {
            match code >> 16 {
                0 => block.push(code as u16, None),
                first => block.push(first as u16, Some(code as u16)),
            }
        }
        block
    }

    #[test]
    fn instructions_take_the_cycles_of_the_manual() {
        for (text, codes, cycles) in [
            ("smlad r0, r1, r2, r0", &[0xFB21_0002][..], 1),
            ("ldr r0, [r1]", &[0x6808], 2),
            ("ldr r0, [r1]; ldr r2, [r1, #4]", &[0x6808, 0x684A], 3),
            ("ldr r0, [r1]; ldr r2, [r0]", &[0x6808, 0x6802], 4),
            ("ldr r0, [r1]; ldr.w r8, [r1, r0]", &[0x6808, 0xF851_8000], 4),
            ("str r0, [r1]", &[0x6008], 1),
            ("str r0, [r1, r2]", &[0x5088], 2),
            ("push {r4-r7, lr}", &[0xB5F0], 6),
            ("ldm.w r0, {r4-r11}", &[0xE890_0FF0], 9),
            ("ldrd r2, r3, [r0]", &[0xE9D0_2300], 3),
            ("cmp r0, #0; it eq", &[0x2800, 0xBF08], 1),
            ("cmp.w r8, #0; it eq", &[0xF1B8_0F00, 0xBF08], 2),
            ("udiv r0, r0, r1", &[0xFBB0_F0F1], 6),
            ("vmul.f32 s0, s0, s1", &[0xEE20_0A20], 1),
            ("vfma.f32 s0, s1, s2", &[0xEEA0_0A81], 3),
            ("vdiv.f32 s0, s0, s1", &[0xEE80_0A20], 14),
            ("vsqrt.f32 s0, s0", &[0xEEB1_0AC0], 14),
            ("vldr s0, [r0]; vldr s1, [r0, #4]", &[0xED90_0A00, 0xEDD0_0A01], 3),
            ("vldmia r0!, {s0-s3}", &[0xECB0_0A04], 5),
        ] {
            assert_eq!(block(codes).cycles, cycles, "{text}");
        }
    }

    #[test]
    fn a_taken_branch_costs_more_the_later_its_target_is_known() {
        for (text, code, cycles) in
            [("bne", 0xD1FC, 2), ("bx lr", 0x4770, 3), ("ldr pc, [sp], #4", 0xF85D_FB04, 5)]
        {
            assert_eq!(block(&[code]).cycles + block(&[code]).refill, cycles, "{text}");
        }
    }

    #[test]
    fn a_word_at_an_odd_address_takes_three_accesses() {
        assert_eq!([0, 1, 2, 3].map(|address| misalignment(address, 4)), [0, 2, 1, 2]);
        assert_eq!([0, 1, 2, 3].map(|address| misalignment(address, 2)), [0, 1, 0, 1]);
    }
}
