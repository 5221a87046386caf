/// The array of `$element` for each `$index` below `$length`, which is at least one.
///
/// `array::from_fn` and `map` are often left as calls, which forces a tile out of its registers.
macro_rules! array {
    [|$index:ident| $element:expr; $length:expr] => {{
        let $index: usize = 0;
        let mut elements = [$element; $length];
        let mut $index = 1;
        while $index < $length {
            elements[$index] = $element;
            $index += 1;
        }
        elements
    }};
}
pub(crate) use array;

/// Runs `$body` for each `$index` below the constant `$count`, which is at most eight, unrolled.
macro_rules! unroll {
    (for $index:ident in 0..$count:expr => $body:block) => {
        unroll!($index, $count, $body, 0 1 2 3 4 5 6 7)
    };
    ($index:ident, $count:expr, $body:block, $($value:literal)*) => {{$(
        if const { $count > $value } {
            // Not a constant, or the compiler would refuse indices that never run.
            let $index: usize = core::convert::identity($value);
            $body
        }
    )*}};
}
pub(crate) use unroll;
