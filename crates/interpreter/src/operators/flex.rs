//! The part of FlexBuffers that options need: a map of numbers. The `flexbuffers` crate needs a heap.

/// A map at the root of a FlexBuffer. Bytes that hold none give a map with no keys.
#[derive(Clone, Copy)]
pub(crate) struct Map<'a>(&'a [u8]);

/// The schema's numbers for the types of values.
const INT: u8 = 1;
const UINT: u8 = 2;
const FLOAT: u8 = 3;
const MAP: u8 = 9;
const BOOL: u8 = 26;

/// More keys than this are not searched.
const MOST_KEYS: usize = 256;

impl<'a> Map<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// The number or flag under `key`.
    pub(crate) fn number(self, key: &str) -> Option<f32> {
        match self.entry(key)? {
            (INT, bits, _) => Some(bits as i64 as f32),
            (UINT | BOOL, bits, _) => Some(bits as f32),
            (FLOAT, bits, 4) => Some(f32::from_bits(bits as u32)),
            (FLOAT, bits, 8) => Some(f64::from_bits(bits) as f32),
            _ => None,
        }
    }

    /// The integer or flag under `key`, exactly.
    pub(super) fn integer(self, key: &str) -> Option<i64> {
        match self.entry(key)? {
            (INT, bits, _) => Some(bits as i64),
            (UINT | BOOL, bits, _) => bits.try_into().ok(),
            _ => None,
        }
    }

    /// The type, the bits and the width of the value under `key`. An `INT` is sign-extended.
    #[inline]
    fn entry(self, key: &str) -> Option<(u8, u64, usize)> {
        // The buffer ends with the root's offset, its type and the width of that offset.
        let [before @ .., root_type, root_width] = self.0 else { return None };
        let (root_width, width) = (usize::from(*root_width), 1 << (root_type & 3));
        let values = self
            .follow(before.len().checked_sub(root_width)?, root_width)
            .filter(|_| root_type >> 2 == MAP)?;

        // Three fields come before the values: the offset of the keys, their width, and the length.
        let header = values.checked_sub(3 * width)?;
        let keys = self.follow(header, width)?;
        let key_width = self.size(header + width, width).filter(|&width| width <= 8)?;
        let len = self.size(header + 2 * width, width).filter(|&len| len <= MOST_KEYS)?;
        let index = (0..len).find(|index| {
            let text = self
                .follow(keys + index * key_width, key_width)
                .and_then(|start| self.0.get(start..));
            text.and_then(|text| text.strip_prefix(key.as_bytes()))
                .is_some_and(|rest| rest.first() == Some(&0))
        })?;

        let (bits, unused) = (self.bits(values + index * width, width)?, 64 - 8 * width);
        let kind = self.0.get(values + len * width + index)? >> 2;
        let extended = ((bits << unused) as i64 >> unused) as u64;
        Some((kind, if kind == INT { extended } else { bits }, width))
    }

    fn bits(self, at: usize, width: usize) -> Option<u64> {
        let bytes = self.0.get(at..)?.get(..width)?;
        Some(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }

    fn size(self, at: usize, width: usize) -> Option<usize> {
        self.bits(at, width)?.try_into().ok()
    }

    /// Where the offset stored at `at` points. Offsets count backwards.
    fn follow(self, at: usize, width: usize) -> Option<usize> {
        at.checked_sub(self.size(at, width)?)
    }
}
