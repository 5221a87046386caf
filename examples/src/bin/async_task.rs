//! An inference yields to other tasks, such as the one that feeds a watchdog.

use std::cell::Cell;

use arenite::{Buffer, Error, Input, Interpreter, Model, Output, Progress, Single};
use arenite_examples::{SHAPES, image, plain_answer};
use embassy_futures::select::{Either, select};
use embassy_futures::{block_on, yield_now};

async fn classify(model: &mut Interpreter<'_, '_>, image: &[i8]) -> Result<[i8; 5], Error> {
    let mut scores = [0; 5];
    let (inputs, mut outputs) = ([Input::new(image)], [Output::new(&mut scores)]);
    let mut inference = model.start(&inputs, &mut outputs)?;
    while inference.step(10_000)? != Progress::Done {
        yield_now().await;
    }
    Ok(scores)
}

async fn feed_watchdog(feeds: &Cell<u32>) {
    loop {
        feeds.set(feeds.get() + 1);
        yield_now().await;
    }
}

fn main() -> Result<(), Error> {
    let (mut buffer, feeds) = (Buffer::<16_384>::new(), Cell::new(0));
    let mut model =
        Interpreter::builder(Model::new(SHAPES)?).build(&mut Single::new(&mut buffer))?;
    if let Either::First(scores) =
        block_on(select(classify(&mut model, image()), feed_watchdog(&feeds)))
    {
        assert_eq!(scores?, plain_answer()?);
    }
    println!("the watchdog was fed {} times", feeds.get());
    assert!(feeds.get() > 20);
    Ok(())
}
