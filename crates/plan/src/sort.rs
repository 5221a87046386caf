//! One small sort for the whole crate. `core`'s costs kilobytes of code for each key, and recurses.

use crate::buffer::{at, put};

/// Fills `order` with 0, 1, 2 and so on, sorted by `key`.
pub(crate) fn order_by(order: &mut [u32], key: &dyn Fn(u32) -> u64) {
    for (slot, index) in order.iter_mut().zip(0..) {
        *slot = index;
    }
    sort_by(order, key);
}

/// Heapsort by `key`, and by value among equal keys, so that there is only one right result.
#[inline(never)]
pub(crate) fn sort_by(items: &mut [u32], key: &dyn Fn(u32) -> u64) {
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
