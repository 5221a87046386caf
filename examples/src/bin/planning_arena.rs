//! Loading borrows a frame buffer, which is free again before the first frame arrives.

use arenite::arena::lend;
use arenite::{Buffer, Error, Interpreter, Io, Model, Single};
use arenite_examples::{SHAPES, image, plain_answer};

fn main() -> Result<(), Error> {
    let (mut buffer, mut frame) = (Buffer::<6_000>::new(), [0u8; 160 * 120]);
    let mut arena = Single::new(&mut buffer);

    let builder = Interpreter::builder(Model::new(SHAPES)?).io(Io::Caller);
    println!("loading needs {} bytes for a moment", builder.load_bytes()?);
    let mut model =
        lend(&mut frame, |frame| builder.build_with_planning(&mut arena, &mut Single::new(frame)))?;

    let crop: &mut [i8] = bytemuck::cast_slice_mut(&mut frame[..image().len()]);
    crop.copy_from_slice(image());
    let mut scores = [0i8; 5];
    model.run(crop, &mut scores)?;
    assert_eq!(scores, plain_answer()?);
    Ok(())
}
