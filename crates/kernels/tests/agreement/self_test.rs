//! The self-test passes every backend, and no wrong one.

use arenite_kernels::{AddJob, Backend, ConvJob, DenseJob, Fault, Gemm, PoolJob, Portable};
use arenite_kernels::{SelfTest, SelfTestError};

fn failures(backend: &dyn Backend) -> Vec<(&'static str, SelfTestError)> {
    let memory = &mut vec![0; SelfTest::MEMORY + 1][1..];
    let failure =
        |layer: &SelfTest| Some((layer.name(), layer.run(backend, memory, &mut || 0).err()?));
    SelfTest::all().iter().filter_map(failure).collect()
}

#[test]
fn every_backend_passes() {
    for backend in crate::backends() {
        assert_eq!(failures(&*backend), [], "{}", backend.name());
    }
}

/// `Portable`, but for one method that is named here.
struct Planted(&'static str);

impl Gemm for Planted {}

macro_rules! skipping {
    ($($method:ident: $job:ident),*) => {
        const SKIPPED: &[&str] = &[$(stringify!($method)),*];

        impl Backend for Planted {
            fn name(&self) -> &'static str {
                self.0
            }

            fn lookup(&self, table: &[u8; 256], values: &mut [u8]) {
                Portable.lookup(table, values);
                values[700] ^= u8::from(self.0 == "odd" && values.as_ptr().addr() % 2 == 1);
            }

            $(fn $method(&self, job: $job<'_>) -> Result<(), Fault> {
                if self.0 == stringify!($method) { Ok(()) } else { Portable.$method(job) }
            })*
        }
    };
}

skipping! {
    conv_int8: ConvJob, conv_int16: ConvJob, conv_float: ConvJob,
    depthwise_int8: ConvJob, depthwise_int16: ConvJob, depthwise_float: ConvJob,
    dense_int8: DenseJob, dense_int16: DenseJob, dense_float: DenseJob,
    max_pool_int8: PoolJob, max_pool_int16: PoolJob,
    average_pool_int8: PoolJob, average_pool_int16: PoolJob,
    add_int8: AddJob, add_int16: AddJob
}

#[test]
fn it_reaches_every_kernel() {
    for method in SKIPPED {
        let found = failures(&Planted(method));
        assert!(matches!(found[..], [(_, SelfTestError::Differs { .. }), ..]), "{method}");
    }
}

#[test]
fn it_finds_one_wrong_bit_at_an_odd_address() {
    let [(name, SelfTestError::Differs { offset, got, expected, is_aligned, .. })] =
        failures(&Planted("odd"))[..]
    else {
        panic!("not one difference");
    };
    assert_eq!((name, offset, got ^ expected, is_aligned), ("lookup table", 700, 1, false));
}

/// It takes the input's zero point to be one less. Saturated outputs would not show that.
struct OffByOne;

impl Gemm for OffByOne {
    fn multiply_int8(
        &self,
        product: arenite_kernels::Product<'_, i8, i32>,
        offset: i16,
    ) -> Result<(), Fault> {
        Portable.multiply_int8(product, offset + 1)
    }
}

impl Backend for OffByOne {
    fn name(&self) -> &'static str {
        "off by one"
    }
}

#[test]
fn a_small_error_shows_in_every_product() {
    let multiplies = |name: &&str| {
        name.starts_with("int8") && (name.contains("convolution") || name.contains("dense"))
    };
    let names = SelfTest::all().iter().map(SelfTest::name).filter(multiplies);
    assert_eq!(Vec::from_iter(failures(&OffByOne).iter().map(|it| it.0)), Vec::from_iter(names));
}

#[test]
fn it_times_each_side_and_names_the_memory_that_does() {
    let (layer, mut readings) = (&SelfTest::all()[0], [u32::MAX, 4, 10, 30].into_iter());
    let mut run =
        |bytes| layer.run(&Portable, &mut vec![0; bytes], &mut || readings.next().unwrap_or(0));
    let Err(SelfTestError::TooSmall { needed, .. }) = run(100) else { panic!("it fits") };
    let timing = run(needed).unwrap();
    assert_eq!((timing.backend, timing.reference), (5, 20));
}
