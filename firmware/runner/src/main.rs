//! Runs and measures any model, for `cargo xtask emulate`.

#![no_std]
#![no_main]

mod host;
mod protocol;
mod runtime;

use board::{File, exit};
use bytemuck::Zeroable;

use host::lend;
use protocol::{GUARD, Job, OVERRUN, Report, Span};
use runtime::Runtime;

/// Kernels must not rely on what an arena holds.
const JUNK: u8 = 0xA5;

#[cfg_attr(not(target_arch = "xtensa"), board::entry)]
#[cfg_attr(target_arch = "xtensa", unsafe(no_mangle))]
fn main() -> ! {
    board::start();
    let (mut job, mut report) = (Job::zeroed(), Report::zeroed());
    File::open(c"job").read(bytemuck::bytes_of_mut(&mut job));
    let guarded = || {
        let spans = job.memories.iter().chain([&job.planning]).filter(|span| span.address != 0);
        spans.map(|span| Span { bytes: span.bytes + GUARD, ..*span })
    };
    // SAFETY: nothing has borrowed these spans yet.
    unsafe {
        File::open(c"model").read(lend(job.model));
        guarded().for_each(|span| lend(span).fill(JUNK));
    }

    run(&job, &mut report);

    for span in guarded() {
        // SAFETY: the interpreter is gone.
        if unsafe { lend(span) }.iter().rev().take(GUARD as usize).any(|&byte| byte != JUNK) {
            exit(OVERRUN);
        }
    }
    File::create(c"report").write(bytemuck::bytes_of(&report));
    exit(0)
}

fn run(job: &Job, report: &mut Report) {
    let mut runtime = Runtime::default();
    // SAFETY: this is the only runtime.
    let cost = board::measure(&mut || unsafe { runtime.load(job) });
    (report.load_instructions, report.load_stack) = (cost.instructions, cost.stack);
    (report.arena, report.interpreter) = (runtime.arena() as u32, size_of::<Runtime>() as u32);

    let (mut inputs, mut outputs) = (File::open(c"inputs"), File::create(c"outputs"));
    for inference in 0..job.inferences {
        for &span in job.inputs.iter().take(job.input_count as usize) {
            // SAFETY: the runtime holds inputs and outputs only during an inference.
            inputs.read(unsafe { lend(span) });
        }
        let by_step = inference == 0 && job.by_step != 0;
        // SAFETY: the same, and they are not borrowed here meanwhile.
        let cost =
            unsafe { runtime.infer(job, inference == 0, by_step.then_some(&mut report.steps)) };
        if inference == 0 {
            report.invoke_instructions = cost.instructions;
        }
        report.steady_instructions = cost.instructions;
        report.invoke_stack = report.invoke_stack.max(cost.stack);
        for &span in job.outputs.iter().take(job.output_count as usize) {
            // SAFETY: as for the inputs.
            outputs.write(unsafe { lend(span) });
        }
    }
}
