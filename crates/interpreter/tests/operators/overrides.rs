//! A backend that overrides the method for a layer computes every output of such layers.

use std::cell::RefCell;
use std::collections::BTreeMap;

use arenite_interpreter::{Goal, Io};
use arenite_kernels::{AddJob, Backend, ConvJob, DenseJob, DensePart, Fault, Gemm, PoolJob};
use arenite_kernels::{Portable, Shortcut};
use arenite_model::Model;
use arenite_testkit::Builtin as B;
use arenite_testkit::TensorType::{Float32, Int8, Int16};
use arenite_testkit::catalog::{self, Case, op, random, tensor};

/// For each method, the bytes that it has written or, for a hook, read.
type Tally = BTreeMap<String, usize>;

#[derive(Default)]
struct Counting {
    takes_shortcuts: bool,
    tally: RefCell<Tally>,
}

impl Counting {
    fn count(&self, method: &str, bytes: usize) {
        *self.tally.borrow_mut().entry(method.into()).or_default() += bytes;
    }
}

macro_rules! counted {
    (|$job:ident: $type:ident| $bytes:expr; $($method:ident),*) => {$(
        fn $method(&self, $job: $type<'_>) -> Result<(), Fault> {
            self.count(stringify!($method), $bytes);
            Portable.$method($job)
        }
    )*};
}

impl Gemm for Counting {}

impl Backend for Counting {
    fn name(&self) -> &'static str {
        "counting"
    }

    fn allows(&self, _: Shortcut) -> bool {
        self.takes_shortcuts
    }

    counted! { |job: ConvJob| job.output.range().len() * job.output.row_bytes();
        conv_int8, conv_int16, conv_float, depthwise_int8, depthwise_int16, depthwise_float,
        transposed_conv_int8, transposed_conv_int16, transposed_conv_float
    }
    counted! { |job: PoolJob| job.output.range().len() * job.output.row_bytes();
        max_pool_int8, max_pool_int16, average_pool_int8, average_pool_int16
    }
    counted! { |job: DenseJob| job.output.len(); dense_int8, dense_int16, dense_float }
    counted! { |job: AddJob| job.output.len(); add_int8, add_int16 }
    counted! { |part: DensePart| part.input.len(); dense_part_int8 }

    fn sum_pixels_int8(&self, sums: &mut [i32], pixels: &[u8]) -> Result<(), Fault> {
        self.count("sum_pixels_int8", pixels.len());
        Portable.sum_pixels_int8(sums, pixels)
    }

    fn max_pixels_int8(&self, maxima: &mut [i8], pixels: &[u8]) -> Result<(), Fault> {
        self.count("max_pixels_int8", pixels.len());
        Portable.max_pixels_int8(maxima, pixels)
    }

    fn lookup(&self, table: &[u8; 256], values: &mut [u8]) {
        if self.takes_shortcuts {
            self.count("lookup", values.len());
        }
        Portable.lookup(table, values);
    }
}

fn seen(case: &Case, goal: Goal, takes_shortcuts: bool) -> Tally {
    let backend = Counting { takes_shortcuts, ..Counting::default() };
    crate::run_with(case, &backend, goal, Io::Arena).unwrap();
    backend.tally.take()
}

/// The bytes of the outputs of the main subgraph's layers, by the method that is named for each.
fn expected(case: &Case) -> Tally {
    let (graph, mut tally) = (Model::new(&case.model).unwrap().main(), Tally::new());
    for operator in graph.operators() {
        let output = operator.outputs().get(0).and_then(|index| graph.tensor(index as usize));
        let Some(output) = output else { continue };
        let (suffix, width) = match output.element_type() {
            Int8 => ("int8", 1),
            Int16 => ("int16", 2),
            Float32 => ("float", 4),
            _ => continue,
        };
        let layer = match (operator.builtin(), suffix) {
            (B::CONV_2D, _) => "conv",
            (B::DEPTHWISE_CONV_2D, _) => "depthwise",
            (B::TRANSPOSE_CONV, _) => "transposed_conv",
            (B::FULLY_CONNECTED, _) | (B::BATCH_MATMUL, "int8" | "float") => "dense",
            (B::MAX_POOL_2D, "int8" | "int16") => "max_pool",
            (B::AVERAGE_POOL_2D, "int8" | "int16") => "average_pool",
            (B::ADD | B::SUB, "int8" | "int16") => "add",
            _ => continue,
        };
        let values = output.shape().iter().product::<u32>() as usize;
        *tally.entry(format!("{layer}_{suffix}")).or_default() += values * width * case.steps.len();
    }
    tally
}

/// Layers that can take a shortcut, each with its hook and the bytes of its input.
fn shortcuts() -> [(Case, &'static str, usize); 4] {
    let x = |shape: &[i32]| tensor(Int8, shape);
    let weights = random(Int8, &[3, 1024]).quantized(0.0003, 0);
    let global = |builtin| {
        let pool = op(builtin, [x(&[1, 6, 5, 4])], x(&[1, 1, 1, 4])).option(0, 1u8);
        pool.option(1, 1).option(2, 1).option(3, 5).option(4, 6).build()
    };
    let three = random(Int8, &[1]).quantized(0.1, 0);
    [
        (
            op(B::FULLY_CONNECTED, [x(&[1, 8, 16, 8]), weights], x(&[1, 3])).build(),
            "dense_part_int8",
            1024,
        ),
        (global(B::AVERAGE_POOL_2D), "sum_pixels_int8", 120),
        (global(B::MAX_POOL_2D), "max_pixels_int8", 120),
        (op(B::ADD, [x(&[4, 300]), three], x(&[4, 300])).build(), "lookup", 1200),
    ]
}

#[test]
fn every_layer_reaches_its_own_method() {
    let mut methods = Tally::new();
    for case in catalog::cases().into_iter().chain(shortcuts().map(|(case, ..)| case)) {
        // The turns of a loop cannot be read from the file.
        if Model::new(&case.model).unwrap().subgraphs().count() == 1 {
            for goal in [Goal::Speed, Goal::Ram] {
                assert_eq!(seen(&case, goal, false), expected(&case), "{} {goal:?}", case.name);
            }
            methods.extend(expected(&case));
        }
    }
    assert_eq!(methods.len(), 18, "{methods:?}");
}

#[test]
fn a_shortcut_reaches_its_hook() {
    for (case, hook, bytes) in shortcuts() {
        let want = Tally::from([(hook.into(), bytes * case.steps.len())]);
        for goal in [Goal::Speed, Goal::Ram] {
            assert_eq!(seen(&case, goal, true), want, "{goal:?}");
        }
    }
}
