//! Where the bytes went, on the device and with no heap.

use arenite::{Buffer, Category, Error, Interpreter, Model, Recording, Single};
use arenite_examples::{SHAPES, image, plain_answer};

fn main() -> Result<(), Error> {
    let mut buffer = Buffer::<16_384>::new();
    let mut arena = Recording::new(Single::new(&mut buffer));

    let mut model = Interpreter::builder(Model::new(SHAPES)?).build(&mut arena)?;
    let mut scores = [0i8; 5];
    model.run(image(), &mut scores)?;
    assert_eq!(scores, plain_answer()?);

    println!("{arena}");
    assert_eq!(arena.total().live(), arena.inner().info().used());
    assert_eq!(arena.category(Category::Other).count(), 0);
    Ok(())
}
