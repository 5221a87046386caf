//! An image goes in a row at a time, as a camera delivers it, and no frame is ever held.

use arenite::{Buffer, Error, Goal, Input, Interpreter, Io, Model, Output, Single};
use arenite_examples::{SHAPES, WIDTH, image, plain_answer};

fn main() -> Result<(), Error> {
    let mut buffer = Buffer::<8_192>::new();
    let builder = Interpreter::builder(Model::new(SHAPES)?).goal(Goal::Ram).io(Io::Rows);
    let mut model = builder.build(&mut Single::new(&mut buffer))?;
    let input = model.input_info(0)?;
    assert_eq!((input.row_bytes(), input.streams()), (Some(WIDTH), true));

    let mut scores = [0i8; 5];
    let outputs = &mut [Output::new(&mut scores)];
    let mut inference = model.start(&[], outputs)?;
    for row in image().chunks(WIDTH) {
        inference.push_row(0, Input::new(row))?;
    }
    inference.finish()?;
    assert_eq!(scores, plain_answer()?);
    Ok(())
}
