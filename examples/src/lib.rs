//! What the examples share: the project's own model, an image for it, and the answer to expect.

#![no_std]

mod failure;

use arenite::{Buffer, Error, Interpreter, Model, Single};
pub use failure::Failure;

/// Tells five shapes apart in 48 × 48 grey images.
pub static SHAPES: &[u8] = arenite::include_model!("../../models/shapes/model.tflite");

/// The bytes of one row of an image.
pub const WIDTH: usize = 48;

/// An image that the model was not trained on: the last in the array.
pub fn image() -> &'static [i8] {
    let array = include_bytes!("../../models/shapes/input0.npy");
    bytemuck::cast_slice(&array[array.len() - WIDTH * WIDTH..])
}

/// The model's answer for that image, in one plain buffer.
///
/// # Errors
/// If the model does not load or run.
pub fn plain_answer() -> Result<[i8; 5], Error> {
    let (mut buffer, mut scores) = (Buffer::<32_768>::new(), [0; 5]);
    let mut model =
        Interpreter::builder(Model::new(SHAPES)?).build(&mut Single::new(&mut buffer))?;
    model.run(image(), &mut scores)?;
    Ok(scores)
}

/// The manual's code, which the tests compile and run.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($name:ident: $path:literal,)*) => {$(
            #[doc = include_str!(concat!("../../", $path))]
            struct $name;
        )*};
    }
    pages! {
        Readme: "README.md",
        Backends: "docs/backends.md",
        Esp32: "docs/esp32.md",
        Memories: "docs/memories.md",
        Running: "docs/running.md",
        Sliding: "docs/sliding.md",
        Sizing: "docs/sizing.md",
    }
}
