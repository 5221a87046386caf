//! Two models take turns in one set of activations, and each keeps its own state.

use arenite::{Activations, Buffer, Error, Goal, Interpreter, Model, Single};
use arenite_examples::{SHAPES, image, plain_answer};

fn main() -> Result<(), Error> {
    let mut buffer = Buffer::<16_384>::new();
    let mut arena = Single::new(&mut buffer);
    let builder = Interpreter::builder(Model::new(SHAPES)?).goal(Goal::Ram).detached();
    let mut models = [builder.clone().build(&mut arena)?, builder.build(&mut arena)?];
    let mut shared = Activations::new(&mut arena, &[models[0].needs(), models[1].needs()])?;

    for model in &mut models {
        let _none = model.attach(shared);
        let mut scores = [0i8; 5];
        model.run(image(), &mut scores)?;
        assert_eq!(scores, plain_answer()?);
        shared = model.detach();
    }
    println!("both models run in {} bytes", arena.info().used());
    Ok(())
}
