//! What lasts lies in one memory, and what an inference works in lies in another.

use arenite::{Buffer, Error, Interpreter, Model, Single, Split};
use arenite_examples::{SHAPES, image, plain_answer};

fn main() -> Result<(), Error> {
    let (mut retained, mut sram) = (Buffer::<4_096>::new(), Buffer::<16_384>::new());
    let mut arena = Split::new(Single::new(&mut retained), Single::new(&mut sram));

    let mut model = Interpreter::builder(Model::new(SHAPES)?).build(&mut arena)?;
    let mut scores = [0i8; 5];
    model.run(image(), &mut scores)?;
    assert_eq!(scores, plain_answer()?);

    let (kept, worked) = (arena.persistent().info().used(), arena.temporary().info().used());
    println!("{kept} bytes are retained, and {worked} are worked in");
    Ok(())
}
