//! On the board `esp32s3`, an instruction that the model carries out must count as one.

use crate::failure::fail;

#[repr(align(16))]
struct Vectors([u8; 16 * 1001]);

unsafe extern "C" {
    /// Its loop is one vector store.
    fn arenite_esp32s3_fill(vectors: *mut u8, count: usize, value: &u8);
}

pub(crate) fn run() {
    let mut vectors = Vectors([0; _]);
    let [one, all] = [1, 1001].map(|count| {
        // SAFETY: there are so many vectors.
        let fill = &mut || unsafe { arenite_esp32s3_fill(vectors.0.as_mut_ptr(), count, &7) };
        board::measure(fill).instructions
    });
    if all - one != 1000 {
        fail(format_args!("1000 stores count as {}", all - one));
    }
}
