//! One small sort for the planners and the compiler. `core`'s costs kilobytes of code for each key.

use crate::buffer::{at, put};

/// Up to this length nothing recurses, which spares a microcontroller's stack.
const HEAPSORT_LIMIT: usize = 1024;
const MOST_SPLITS: u32 = 32;

/// Fills `order` with 0, 1, 2 and so on, sorted by `key`, and by value among equal keys.
pub fn order_by(order: &mut [u32], key: &dyn Fn(u32) -> u64) {
    for (slot, index) in order.iter_mut().zip(0..) {
        *slot = index;
    }
    let splits = if order.len() > HEAPSORT_LIMIT { MOST_SPLITS } else { 0 };
    quicksort(order, key, splits);
}

/// Several times faster than heapsort on long tables. After `splits` levels it falls back on that.
fn quicksort(items: &mut [u32], key: &dyn Fn(u32) -> u64, splits: u32) {
    if splits == 0 || items.len() <= 8 {
        return heapsort(items, key);
    }
    let keyed = |item| u128::from(key(item)) << 32 | u128::from(item);
    let len = items.len() as u32;
    let [a, b, c] = [1, 2, 3].map(|quarter| keyed(at(items, len / 4 * quarter)));
    let pivot = a.min(b).max(a.max(b).min(c));
    let mut below = 0;
    for position in 0..len {
        let item = at(items, position);
        put(items, position, at(items, below));
        put(items, below, item);
        below += u32::from(keyed(item) < pivot);
    }
    if let Some((low, high)) = items.split_at_mut_checked(below as usize) {
        quicksort(low, key, splits - 1);
        quicksort(high, key, splits - 1);
    }
}

/// Heapsort by `key`, and by value among equal keys, so that there is only one right result.
#[inline(never)]
fn heapsort(items: &mut [u32], key: &dyn Fn(u32) -> u64) {
    let keyed = |item| (key(item), item);
    let mut len = items.len() as u32;
    let mut unheaped = len / 2;
    while len > 1 {
        let sinking = if unheaped > 0 {
            unheaped -= 1;
            at(items, unheaped)
        } else {
            len -= 1;
            let last = at(items, len);
            put(items, len, at(items, 0));
            last
        };
        let (sinking, mut hole) = (keyed(sinking), unheaped);
        while 2 * hole + 1 < len {
            let mut child = 2 * hole + 1;
            let mut larger = keyed(at(items, child));
            if child + 1 < len {
                let right = keyed(at(items, child + 1));
                if right > larger {
                    (child, larger) = (child + 1, right);
                }
            }
            if larger < sinking {
                break;
            }
            put(items, hole, larger.1);
            hole = child;
        }
        put(items, hole, sinking.1);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn long_tables_sort_by_key_and_then_by_value() {
        let keys: [fn(u32) -> u64; 4] =
            [|_| 0, |i| !u64::from(i), |i| u64::from(i % 7), |i| u64::from(i.reverse_bits())];
        for key in keys {
            let mut order = [0; 3000];
            super::order_by(&mut order, &key);
            assert!(order.is_sorted_by(|&a, &b| (key(a), a) < (key(b), b) && b < 3000));
        }
    }
}
