//! Plans the forward and backward buffers of a training step in a pool, and trains in them.

use std::alloc::Layout;

use arenite_arena::{Buffer, Single};
use arenite_plan::{Backed, Pool, PoolError, Search, Token};

const WIDTH: usize = 64;
const LAYERS: usize = 4;
const BUFFERS: usize = 3 * LAYERS + 1;
const TARGET: f32 = 0.5;

fn floats<'a, const K: usize>(
    memory: &'a mut Backed<'_, BUFFERS>,
    tokens: [Token; K],
) -> Result<[&'a mut [f32]; K], PoolError> {
    Ok(memory.get_disjoint_mut(tokens)?.map(bytemuck::cast_slice_mut))
}

fn main() -> Result<(), PoolError> {
    // Each layer multiplies elementwise. Step 0 sets the input, steps 1 to 4 go forward, step 5
    // takes the loss, and steps 6 to 9 go backward.
    let vector = Layout::new::<[f32; WIDTH]>();
    let mut pool = Pool::<BUFFERS>::new();
    let (mut weights, mut values, mut gradients) = (Vec::new(), Vec::new(), Vec::new());
    for layer in 0..LAYERS as u32 {
        weights.push(pool.request_named("weights", vector, ..)?);
        values.push(pool.request_named("input", vector, layer..=9 - layer)?);
        gradients.push(pool.request_named("gradient", vector, 8 - layer..=9 - layer)?);
    }
    values.push(pool.request_named("output", vector, 4..=5)?);

    let plan = pool.plan(&Search::new(), &mut [0; 8192])?;
    println!("{plan}");
    assert_eq!((plan.size(), plan.efficiency()), (10 * vector.size(), 1.0));

    let mut buffer = Buffer::<2560>::new();
    let mut arena = Single::new(&mut buffer);
    let mut memory = plan.back(&mut arena)?;
    for &layer in &weights {
        floats(&mut memory, [layer])?[0].fill(1.0);
    }
    let mut loss = f32::MAX;
    for _ in 0..100 {
        floats(&mut memory, [values[0]])?[0].fill(1.0);
        for layer in 0..LAYERS {
            let [w, x, y] =
                floats(&mut memory, [weights[layer], values[layer], values[layer + 1]])?;
            (0..WIDTH).for_each(|i| y[i] = w[i] * x[i]);
        }
        let [y, dy] = floats(&mut memory, [values[LAYERS], gradients[LAYERS - 1]])?;
        (0..WIDTH).for_each(|i| dy[i] = y[i] - TARGET);
        loss = dy.iter().map(|error| error * error).sum();
        for layer in (0..LAYERS).rev() {
            if let Some(&earlier) = gradients[..layer].last() {
                let [w, dy, dx] = floats(&mut memory, [weights[layer], gradients[layer], earlier])?;
                (0..WIDTH).for_each(|i| dx[i] = w[i] * dy[i]);
            }
            let [w, x, dy] =
                floats(&mut memory, [weights[layer], values[layer], gradients[layer]])?;
            (0..WIDTH).for_each(|i| w[i] -= 0.1 * x[i] * dy[i]);
        }
    }
    println!("loss {loss:e}");
    assert!(loss < 1e-6);
    assert!(memory.release(&mut arena).is_ok());
    Ok(())
}
