//! A planner of your own on a pool, and the checker catching it where it is wrong.

use std::alloc::Layout;

use arenite_plan::{Buffer, Error, Planner, Pool, PoolError};

/// Double buffering: buffers take turns in two halves. That is right only for a plain chain.
struct PingPong;

impl Planner for PingPong {
    fn scratch_bytes(&self, _buffers: usize) -> usize {
        0
    }

    fn plan(
        &self,
        buffers: &[Buffer],
        offsets: &mut [u64],
        _capacity: Option<u64>,
        _scratch: &mut [u8],
    ) -> Result<u64, Error> {
        let lower_half = buffers.iter().step_by(2).map(Buffer::size).max().unwrap_or(0);
        let mut height = 0;
        for (index, (buffer, offset)) in buffers.iter().zip(offsets).enumerate() {
            *offset = if index % 2 == 0 { 0 } else { buffer.align_up(lower_half) };
            height = height.max(*offset + buffer.size());
        }
        Ok(height)
    }
}

fn main() -> Result<(), PoolError> {
    let mut pool = Pool::<5>::new();
    pool.request_named("samples", Layout::new::<[i16; 256]>(), 0..2)?;
    pool.request_named("spectrum", Layout::new::<[f32; 128]>(), 1..3)?;
    pool.request_named("bands", Layout::new::<[f32; 40]>(), 2..4)?;
    pool.request_named("features", Layout::new::<[i8; 40]>(), 3..5)?;
    let plan = pool.plan(&PingPong, &mut [0; 64])?;
    println!("{plan}");
    assert_eq!(plan.size(), 1024);

    pool.request_named("noise floor", Layout::new::<[f32; 40]>(), ..)?;
    let refusal = pool.plan(&PingPong, &mut [0; 64]).unwrap_err();
    println!("{refusal}");
    assert!(matches!(refusal, PoolError::Plan(Error::Overlap { first: 0, second: 4, .. })));
    Ok(())
}
