//! The checker refuses every change to what is carried over that changes an answer.

use arenite::{Error, Goal, Input, Interpreter, Model};
use arenite_check::check_stored;
use arenite_prepare::Preparation;
use arenite_testkit::Network;
use fastrand::Rng;

use crate::records::{Records, program_of};
use crate::subject::{PLENTY, with_memories};

/// The answers to a stream that is long enough to go round every ring.
fn answers(file: &[u8], hop: usize) -> Result<Vec<Vec<u8>>, Error> {
    with_memories([PLENTY], |arena| {
        let mut loaded = Interpreter::builder(Model::new(file)?).build_prepared(arena)?;
        let (random, window) = (&mut Rng::with_seed(0), loaded.input_info(0)?.bytes());
        let lengths = [window].into_iter().chain([hop; 20]);
        let infer = |length| {
            let values = Vec::from_iter((0..length).map(|_| random.u8(..)));
            loaded.slide(Input::bytes(&values))?;
            loaded.invoke()?;
            Ok(loaded.output_bytes(0)?.to_vec())
        };
        lengths.map(infer).collect()
    })
}

#[test]
fn a_wrong_record_of_reuse_is_refused() {
    let (mut harmful, mut accepted) = (0, 0);
    for seed in crate::seeds(12) {
        let random = &mut Rng::with_seed(seed);
        let (file, row) = Network::listener(seed, 4);
        let hop = 4 * row;
        let prepared = Preparation::new(&file).goal(Goal::Ram).slide(hop).prepare().unwrap();
        let builder = Interpreter::builder(Model::new(&file).unwrap()).slide(hop);
        let (valid, expected) = (Records::new(prepared.bytes()), answers(prepared.bytes(), hop));
        for _ in 0..30 {
            let mut records = valid.clone();
            let table =
                &mut records.params[valid.params.len() - usize::from(valid.header.slide_bytes)..];
            let word = random.choice(table.as_chunks_mut::<4>().0).unwrap();
            let nudge = [-2, -1, 1, 2][random.usize(..4)];
            *word = u32::from_le_bytes(*word).wrapping_add_signed(nudge).to_le_bytes();
            let mut damaged = records.into_file();
            let is_harmful = answers(&damaged, hop) != expected;
            let is_accepted = check_stored(&builder, program_of(&mut damaged)).is_ok();
            assert!(!(is_harmful && is_accepted), "seed {seed}");
            (harmful, accepted) =
                (harmful + u32::from(is_harmful), accepted + u32::from(is_accepted));
        }
    }
    assert!(
        harmful > 100 && accepted > 5,
        "{harmful} changed an answer, and {accepted} were accepted"
    );
}
