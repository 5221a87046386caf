//! A model that is too large for the fast memory. Hand over two buffers, and it streams through the
//! small one while the large one sees little traffic.

use arenite::{Buffer, Error, Interpreter, Model, Single, Tier, Tiered};
use arenite_examples::{SHAPES, image, plain_answer};

fn main() -> Result<(), Error> {
    let (mut sram, mut psram) = (Buffer::<6_000>::new(), Buffer::<64_000>::new());
    let mut arena = Tiered::new([Single::new(&mut sram), Single::new(&mut psram).with_cost(8)]);

    let mut model = Interpreter::builder(Model::new(SHAPES)?).build(&mut arena)?;
    let mut scores = [0i8; 5];
    model.run(image(), &mut scores)?;
    assert_eq!(scores, plain_answer()?);

    let [fast, slow] = [0, 1].map(|memory| model.audit().traffic(Tier::new(memory)));
    println!("an inference moves {fast} bytes in SRAM, and {slow} in PSRAM");
    assert!(slow < fast / 10);
    Ok(())
}
