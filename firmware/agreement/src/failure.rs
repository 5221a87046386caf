use board::{exit, println};

/// Says what went wrong, and ends the emulation.
pub(crate) fn fail(message: core::fmt::Arguments<'_>) -> ! {
    println!("\nwrong: {message}");
    exit(1)
}
