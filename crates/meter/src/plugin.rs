//! Version 1 of QEMU's plugin interface.
//!
//! Whenever firmware reads the board's counter, this adds a line to the file `intervals`, with the
//! instructions and the cycles since the last time.

#![allow(unsafe_code, reason = "QEMU is a C program")]

use std::ffi::{c_int, c_uint, c_void};
use std::fs::OpenOptions;
use std::io::Write;
use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::{Block, misalignment};

/// Where `firmware/board` reads the counter of mps2-an386.
const COUNTER: u32 = 0x4002_8018;

type Opaque = *const c_void;

unsafe extern "C" {
    fn qemu_plugin_register_vcpu_tb_trans_cb(id: u64, call: unsafe extern "C" fn(u64, Opaque));
    fn qemu_plugin_register_vcpu_tb_exec_cb(
        block: Opaque,
        call: extern "C" fn(c_uint, &'static Placed),
        registers: c_int,
        data: &'static Placed,
    );
    fn qemu_plugin_register_vcpu_mem_cb(
        instruction: Opaque,
        call: extern "C" fn(c_uint, u32, u64, Opaque),
        registers: c_int,
        directions: c_int,
        data: Opaque,
    );
    fn qemu_plugin_tb_n_insns(block: Opaque) -> usize;
    fn qemu_plugin_tb_get_insn(block: Opaque, index: usize) -> Opaque;
    fn qemu_plugin_insn_data(instruction: Opaque) -> *const u16;
    fn qemu_plugin_insn_size(instruction: Opaque) -> usize;
    fn qemu_plugin_insn_vaddr(instruction: Opaque) -> u64;
    safe fn qemu_plugin_mem_size_shift(access: u32) -> c_uint;
}

/// A block, and the addresses of its code.
#[derive(Default)]
#[repr(C)]
struct Placed {
    start: u64,
    end: u64,
    instructions: u32,
    cycles: u32,
    refill: u32,
}

static INSTRUCTIONS: AtomicU64 = AtomicU64::new(0);
static CYCLES: AtomicU64 = AtomicU64::new(0);
/// Of the block that ran last.
static END: AtomicU64 = AtomicU64::new(0);
static REFILL: AtomicU64 = AtomicU64::new(0);

/// The board has one core, so one thread counts, and needs no lock.
fn add(counter: &AtomicU64, amount: u64) {
    counter.store(counter.load(Relaxed) + amount, Relaxed);
}

#[unsafe(export_name = "qemu_plugin_version")]
static VERSION: c_int = 1;

#[unsafe(no_mangle)]
extern "C" fn qemu_plugin_install(id: u64, _: Opaque, _: c_int, _: Opaque) -> c_int {
    // SAFETY: QEMU has given this plugin that number.
    unsafe { qemu_plugin_register_vcpu_tb_trans_cb(id, translate) };
    0
}

/// # Safety
/// `code` is a block that QEMU is translating.
unsafe extern "C" fn translate(_: u64, code: Opaque) {
    const NO_REGISTERS: c_int = 0;
    const LOADS_AND_STORES: c_int = 3;
    let (mut block, placed) = (Block::default(), Box::leak(Box::<Placed>::default()));
    // SAFETY: the block has these instructions, and each has two bytes or four.
    unsafe {
        for index in 0..qemu_plugin_tb_n_insns(code) {
            let it = qemu_plugin_tb_get_insn(code, index);
            let (data, size) = (qemu_plugin_insn_data(it), qemu_plugin_insn_size(it));
            block.push(data.read_unaligned(), (size == 4).then(|| data.add(1).read_unaligned()));
            if index == 0 {
                placed.start = qemu_plugin_insn_vaddr(it);
            }
            placed.end = qemu_plugin_insn_vaddr(it) + size as u64;
            qemu_plugin_register_vcpu_mem_cb(
                it,
                access,
                NO_REGISTERS,
                LOADS_AND_STORES,
                ptr::null(),
            );
        }
        let Block { instructions, cycles, refill, .. } = block;
        *placed = Placed { instructions, cycles, refill, ..*placed };
        qemu_plugin_register_vcpu_tb_exec_cb(code, execute, NO_REGISTERS, placed);
    }
}

extern "C" fn execute(_: c_uint, block: &'static Placed) {
    let refill = if END.load(Relaxed) == block.start { 0 } else { REFILL.load(Relaxed) };
    add(&INSTRUCTIONS, block.instructions.into());
    add(&CYCLES, u64::from(block.cycles) + refill);
    END.store(block.end, Relaxed);
    REFILL.store(block.refill.into(), Relaxed);
}

extern "C" fn access(_: c_uint, access: u32, address: u64, _: Opaque) {
    let address = address as u32;
    if address == COUNTER {
        let [instructions, cycles] =
            [&INSTRUCTIONS, &CYCLES].map(|counter| counter.swap(0, Relaxed));
        let file = OpenOptions::new().create(true).append(true).open("intervals");
        if let Err(error) = file.and_then(|mut file| writeln!(file, "{instructions} {cycles}")) {
            eprintln!("the meter cannot write: {error}");
        }
    } else if !address.is_multiple_of(4) {
        add(&CYCLES, misalignment(address, 1 << qemu_plugin_mem_size_shift(access)).into());
    }
}
