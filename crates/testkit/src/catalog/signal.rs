//! TFLM's signal operators. Where TFLM leaves an output unwritten, no case looks at it.

use super::spec::{Recipe, Spec, constant, custom, random, tensor};
use crate::TensorType::{self, Bool, Float32, Int16, Int32, Uint32, Uint64};

fn plain(element: TensorType, shape: &[i32]) -> Spec {
    let spec = tensor(element, shape).plain();
    match element {
        Int32 => spec.within(-2e9, 2e9),
        Uint32 => spec.within(0.0, 4e6),
        Uint64 => spec.within(0.0, 9e9),
        _ => spec,
    }
}

pub(super) fn recipes() -> Vec<Recipe> {
    [queues(), frames(), transforms(), channels()].concat()
}

fn queues() -> Vec<Recipe> {
    let framer = [("frame_size", 5.0), ("frame_step", 2.0), ("prefill", 1.0)];
    let stacker = [
        ("num_channels", 3.0),
        ("stacker_left_context", 2.0),
        ("stacker_right_context", 0.0),
        ("stacker_step", 1.0),
    ];
    let delay = |length| {
        let line = plain(Int16, &[2, 4]);
        custom("SignalDelay", &[("delay_length", length)], [line.clone()], line).steps(4)
    };
    vec![
        custom("SignalFramer", &framer, [plain(Int16, &[2, 4])], plain(Int16, &[2, 2, 5]))
            .also(tensor(Bool, &[]))
            .steps(3),
        custom("SignalStacker", &stacker, [plain(Int16, &[3])], plain(Int16, &[9]))
            .also(tensor(Bool, &[]))
            .steps(4),
        delay(1.0),
        delay(9.0),
    ]
}

fn frames() -> Vec<Recipe> {
    let weights = random(Int16, &[6]).plain().within(-2000.0, 6000.0);
    let frames = || plain(Int16, &[2, 6]);
    let auto_scale = |least, greatest| {
        let input = plain(Int16, &[7]).within(least, greatest);
        custom("SignalFftAutoScale", &[], [input], plain(Int16, &[7]))
            .also(plain(Int32, &[]))
            .steps(3)
    };
    let overlap_add = |element: TensorType| {
        let options = [("T", element.code() as f32), ("frame_step", 2.0)];
        custom("SignalOverlapAdd", &options, [plain(element, &[2, 3, 5])], plain(element, &[2, 6]))
            .steps(2)
    };
    vec![
        custom("SignalWindow", &[("shift", 12.0)], [frames(), weights], frames()),
        auto_scale(-300.0, 200.0),
        auto_scale(-32768.0, -32767.0),
        auto_scale(0.0, 0.0),
        overlap_add(Int16),
        overlap_add(Float32),
    ]
}

/// Between them, the lengths take every radix.
fn transforms() -> Vec<Recipe> {
    let mut recipes = Vec::new();
    for element in [Int16, Int32, Float32] {
        for (lines, len) in [(2, 16), (1, 30)] {
            let options = [("T", element.code() as f32), ("fft_length", len as f32)];
            let [padded, samples, spectrum] =
                [len - 3, len, len + 2].map(|len| plain(element, &[lines, len]));
            recipes.push(custom("SignalRfft", &options, [padded], spectrum.clone()));
            recipes.push(custom("SignalIrfft", &options, [spectrum], samples));
        }
    }
    recipes
}

fn channels() -> Vec<Recipe> {
    let levels = || plain(Uint32, &[6]);
    let weights = || random(Int16, &[8]).plain().within(0.0, 4096.0);
    let list = |values: [i16; 3]| constant(&[3], &values).plain();
    let bank = [levels(), weights(), weights(), list([0, 1, 3]), list([0, 2, 5]), list([2, 3, 3])];
    let subtraction = |clamping| {
        let options = [
            ("alternate_one_minus_smoothing", 4384.0),
            ("alternate_smoothing", 12000.0),
            ("clamping", clamping),
            ("min_signal_remaining", 819.0),
            ("num_channels", 6.0),
            ("one_minus_smoothing", 9384.0),
            ("smoothing", 7000.0),
            ("smoothing_bits", 10.0),
            ("spectral_subtraction_bits", 14.0),
        ];
        custom("SignalFilterBankSpectralSubtraction", &options, [levels()], levels())
            .also(levels())
            .steps(4)
    };
    let energy = [("end_index", 6.0), ("start_index", 0.0)];
    let root = [plain(Uint64, &[6]), constant(&[], &[1])];
    let gains = random(Int16, &[125]).plain().within(-500.0, 2000.0);
    let pcan = [levels().within(0.0, 2000.0), levels(), gains];
    let log = [("input_correction_bits", 3.0), ("output_scale", 1600.0)];
    vec![
        custom("SignalEnergy", &energy, [plain(Int16, &[12])], levels()),
        custom("SignalFilterBank", &[("num_channels", 2.0)], bank, plain(Uint64, &[2])),
        custom("SignalFilterBankSquareRoot", &[], root, levels()),
        subtraction(0.0),
        subtraction(1.0),
        custom("SignalPCAN", &[("snr_shift", 6.0)], pcan, levels()).steps(2),
        custom("SignalFilterBankLog", &log, [levels()], plain(Int16, &[6])).steps(2),
    ]
}
