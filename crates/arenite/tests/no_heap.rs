//! Loading and running call no allocator. This test has the process to itself.

use std::alloc::System;

use arenite::{Buffer, Goal, Interpreter, Model, Single};
use arenite_testkit::Network;
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

fn main() {
    let (file, mut buffer) = (Network::residual(1), Buffer::<16384>::new());
    let (input, mut first, mut output) = ([7i8; 256], [0i8; 256], [0i8; 256]);

    let region = Region::new(ALLOCATOR);
    let mut arena = Single::new(&mut buffer);
    let mut model =
        Interpreter::builder(Model::new(&file).unwrap()).goal(Goal::Ram).build(&mut arena).unwrap();
    model.run(&input, &mut first).unwrap();
    let usage = arena.info();
    (1..10_000).for_each(|_| model.run(&input, &mut output).unwrap());

    assert_eq!(region.change(), Default::default());
    assert_eq!((arena.info(), output), (usage, first));
    println!("test no_heap ... ok");
}
