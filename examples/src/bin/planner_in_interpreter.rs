//! A planner of your own lays a model out, and the checker catches one that is wrong.

use arenite::plan::{self, Buffer};
use arenite::{Error, Interpreter, Model, Planner, Single};
use arenite_examples::{SHAPES, image, plain_answer};

/// Leaves a gap after every buffer, as for a memory protection unit. Without one, they all collide.
struct Spaced(Option<u64>);

impl Planner for Spaced {
    fn scratch_bytes(&self, _buffers: usize) -> usize {
        0
    }

    fn plan(
        &self,
        buffers: &[Buffer],
        offsets: &mut [u64],
        _capacity: Option<u64>,
        _scratch: &mut [u8],
    ) -> Result<u64, plan::Error> {
        let mut height = 0;
        for (buffer, offset) in buffers.iter().zip(offsets) {
            *offset = self.0.map_or(0, |gap| buffer.align_up(height + gap));
            height = height.max(*offset + buffer.size());
        }
        Ok(height)
    }
}

fn main() -> Result<(), Error> {
    let mut buffer = arenite::Buffer::<65_536>::new();
    let (mut arena, builder) =
        (Single::new(&mut buffer), Interpreter::builder(Model::new(SHAPES)?));

    let refusal = builder.clone().planner(&Spaced(None)).build(&mut arena).unwrap_err();
    assert!(matches!(refusal, Error::Plan(plan::Error::Overlap { .. })));

    let mut scores = [0i8; 5];
    builder.planner(&Spaced(Some(32))).build(&mut arena)?.run(image(), &mut scores)?;
    assert_eq!(scores, plain_answer()?);
    Ok(())
}
