//! The self-test that users run, on the board's backend and on one that is wrong.

use arenite_kernels::{Backend, Gemm, SelfTest, SelfTestError};
use board::{Instant, println};

use crate::failure::fail;

/// One bit of its tables' results is wrong.
struct Planted;

impl Gemm for Planted {}

impl Backend for Planted {
    fn name(&self) -> &'static str {
        "planted"
    }

    fn lookup(&self, table: &[u8; 256], values: &mut [u8]) {
        board::Best.lookup(table, values);
        values[700] ^= 1;
    }
}

pub(crate) fn run(memory: &mut [u8]) {
    let (memory, start) = (&mut memory[..SelfTest::MEMORY], Instant::now());
    let clock = &mut || Instant::now().since(start) as u32;
    let mut caught = 0;
    for layer in SelfTest::all() {
        let name = layer.name();
        match layer.run(&board::Best, memory, clock) {
            Ok(it) => println!("{name}: {} instructions, reference {}", it.backend, it.reference),
            Err(error) => fail(format_args!("{name}: {error}")),
        }
        let outcome = name.starts_with("lookup").then(|| layer.run(&Planted, memory, clock));
        caught +=
            u32::from(matches!(outcome, Some(Err(SelfTestError::Differs { offset: 700, .. }))));
    }
    if caught != 1 {
        fail(format_args!("the self-test missed a wrong kernel"));
    }
}
