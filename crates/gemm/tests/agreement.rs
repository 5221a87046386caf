//! Each library against the reference, with gaps between rows and at every alignment.

use arenite_kernels::{Gemm, Matrix, Product, Reference, Unaligned};
use fastrand::Rng;

fn agrees(gemm: &dyn Gemm) {
    let rng = &mut Rng::with_seed(1);
    for _ in 0..300 {
        let [rows, columns, depth] = [(); 3].map(|()| rng.usize(1..40));
        // Small whole numbers add up exactly in any order.
        let [a, b, sums] =
            [(rows, depth), (columns, depth), (rows, columns)].map(|(height, width)| {
                let (start, stride) = (rng.usize(..2) * rng.usize(..4), width + rng.usize(..3));
                let values = (0..(height - 1) * stride + width)
                    .flat_map(|_| f32::from(rng.i8(..)).to_ne_bytes());
                (std::iter::repeat_n(0, start).chain(values).collect::<Vec<u8>>(), start, stride)
            });
        let inputs = Matrix::new(Unaligned::slice(&a.0[a.1..]), rows, depth, a.2).unwrap();
        let weights = Matrix::new(Unaligned::slice(&b.0[b.1..]), columns, depth, b.2).unwrap();
        let [got, want] = [gemm, &Reference].map(|gemm| {
            let mut bytes = sums.0.clone();
            let values = Unaligned::slice_mut(&mut bytes[sums.1..]);
            gemm.multiply_float(Product::new(inputs, weights, values, sums.2).unwrap()).unwrap();
            values.iter().map(Unaligned::get).collect::<Vec<f32>>()
        });
        assert_eq!(got, want);
    }
}

#[test]
fn matrixmultiply() {
    agrees(&arenite_gemm::MatrixMultiply);
}

#[cfg(feature = "openblas")]
#[test]
fn openblas() {
    agrees(&arenite_gemm::Blas);
}
