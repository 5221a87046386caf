//! Plugs in an int8 matrix multiplication of one's own, as for an accelerator, and counts its work.
//!
//! Give it the path of a `.tflite` file to use another int8 model with one input and one output.

use std::cell::Cell;
use std::error::Error;
use std::mem::MaybeUninit;

use arenite::kernels::{Fault, Gemm, Portable, Product, WithGemm};
use arenite::model::Builtin;
use arenite::{Backend, Interpreter, Model, Single};

/// Stands in for a device that multiplies matrices.
#[derive(Default)]
struct Accelerator {
    multiply_adds: Cell<usize>,
}

impl Gemm for Accelerator {
    fn multiply_int8(&self, mut product: Product<'_, i8, i32>, offset: i16) -> Result<(), Fault> {
        let (inputs, weights) = (product.inputs(), product.weights());
        for row in 0..inputs.rows() {
            for (column, sum) in product.sums_row(row).iter_mut().enumerate() {
                for (&input, &weight) in inputs.row(row).iter().zip(weights.row(column)) {
                    *sum =
                        sum.wrapping_add(i32::from(i16::from(input) + offset) * i32::from(weight));
                }
            }
        }
        self.multiply_adds
            .update(|count| count + inputs.rows() * weights.rows() * inputs.columns());
        Ok(())
    }

    /// A device is slow to start, so it asks for room for large calls.
    fn preferred_scratch(&self) -> usize {
        8 << 10
    }
}

fn infer(model: Model<'_>, backend: impl Backend) -> Result<Vec<i8>, Box<dyn Error>> {
    let graph = model.main();
    let length =
        |ends: Option<i32>| graph.tensor(ends? as usize).map(|tensor| tensor.element_count());
    let inputs = length(graph.inputs().get(0)).ok_or("no input")?;
    let outputs = length(graph.outputs().get(0)).ok_or("no output")?;
    let input: Vec<i8> = (0..inputs).map(|index| (index * index / 7) as i8).collect();
    let (mut memory, mut output) = (vec![MaybeUninit::uninit(); 16 << 20], vec![0; outputs]);
    let mut arena = Single::new(&mut memory[..]);
    Interpreter::builder(model).backend(backend).build(&mut arena)?.run(&input, &mut output)?;
    Ok(output)
}

/// The multiply-adds of the convolutions and dense layers, from their shapes.
fn multiply_adds(model: Model<'_>) -> Option<usize> {
    let graph = model.main();
    let multiplies = [Builtin::CONV_2D, Builtin::FULLY_CONNECTED];
    let layers = graph.operators().filter(|operator| multiplies.contains(&operator.builtin()));
    layers
        .map(|layer| {
            let weights = graph.tensor(layer.inputs().get(1)? as usize)?;
            let output = graph.tensor(layer.outputs().get(0)? as usize)?;
            Some(
                output.element_count() * weights.element_count() / weights.shape().get(0)? as usize,
            )
        })
        .sum()
}

fn main() -> Result<(), Box<dyn Error>> {
    let file = std::env::args_os().nth(1).map(std::fs::read).transpose()?;
    let shapes = arenite::include_model!("../../../models/shapes/model.tflite");
    let model = Model::new(file.as_deref().unwrap_or(shapes))?;

    let backend = WithGemm::new("accelerator", Portable, Accelerator::default());
    assert_eq!(infer(model, &backend)?, infer(model, Portable)?);

    let seen = backend.gemm().multiply_adds.get();
    assert_eq!(Some(seen), multiply_adds(model));
    println!("the accelerator did all {seen} multiply-adds outside the depthwise layers");
    Ok(())
}
