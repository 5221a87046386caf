// What an image is built for. `cargo xtask emulate` writes its own version of this file.

use arenite::kernels::Portable as Kernels;

type Operators = arenite::AllOperators;
const RUNTIME: bool = true;
const PREPARED: bool = false;
const PLANS_APART: bool = false;
const SLIDES: bool = false;
const BY_ROWS: bool = false;
const MEMORIES: usize = 1;

fn configure(builder: Builder) -> Builder {
    builder
}
