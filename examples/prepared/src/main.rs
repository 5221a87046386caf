//! Runs a model that the build script prepared, in an arena of exactly the size that it stated.

mod median;

use arenite::{Buffer, Error, Interpreter, Model, Single};

include!(concat!(env!("OUT_DIR"), "/filter.rs"));

fn main() -> Result<(), Error> {
    let mut buffer = Buffer::<ARENA_BYTES>::new();
    let mut filter = Interpreter::builder(Model::new(MODEL)?)
        .operators::<ExactOperators>()
        .custom_operators(&[&median::RunningMedian])
        .build_prepared(&mut Single::new(&mut buffer))?;

    let mut smooth = [0i8; 4];
    for samples in [[10i8, -10, 1, 0], [12, -12, 100, 0], [11, -11, 3, 90]] {
        filter.run(&samples, &mut smooth)?;
    }
    assert_eq!(smooth, [11, 0, 3, 0]);

    filter.reset();
    filter.run(&[50i8; 4], &mut smooth)?;
    assert_eq!(smooth, [0; 4]);
    println!("the filter runs in {ARENA_BYTES} bytes");
    Ok(())
}

#[test]
fn the_example_runs() {
    assert_eq!(main(), Ok(()));
}
