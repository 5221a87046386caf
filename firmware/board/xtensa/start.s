# Start-up, exception vectors, and what Rust cannot say without `asm!`.
#
# Instructions are counted by the debug register ICOUNT, which raises an exception where it would wrap.

    .set WRAPS, 0x100               # the address of the count's high word
    .set RESTART, 0x100             # above zero, so that the model can take its own instructions off
    .set FAULTED, 102
    .set MAIN, 0x3f0                # after the vectors; this linker cannot relocate `call8`

.macro simcall
    .byte 0x00, 0x51, 0x00          # LLVM does not know it
.endm

.macro exit_with_a3
    movi    a2, 1
    simcall
.endm

.macro function name
    .balign 4
    .global \name
\name:
    entry   a1, 32
.endm

# Moves four registers to or from the 16 bytes that start at `offset` from `base`.
.macro quad move, base, offset, first, second, third, fourth
    \move   \first, \base, \offset
    \move   \second, \base, \offset + 4
    \move   \third, \base, \offset + 8
    \move   \fourth, \base, \offset + 12
.endm

.macro fault_at offset
    .org \offset
    movi    a3, FAULTED
    exit_with_a3
.endm

    .section .vectors, "ax"
    .org 0x000                      # windows of four registers: overflow, and underflow
    quad    s32e, a5, -16, a0, a1, a2, a3
    rfwo
    .org 0x040
    quad    l32e, a5, -16, a0, a1, a2, a3
    rfwu
    .org 0x080                      # windows of eight
    quad    s32e, a9, -16, a0, a1, a2, a3
    l32e    a0, a1, -12
    quad    s32e, a0, -32, a4, a5, a6, a7
    rfwo
    .org 0x0c0
    quad    l32e, a9, -16, a0, a1, a2, a3
    l32e    a7, a1, -12
    quad    l32e, a7, -32, a4, a5, a6, a7
    rfwu
    .irp offset, 0x100, 0x140
    fault_at \offset
    .endr

    .org 0x280                      # the debug exception
    wsr     a0, excsave6
    wsr     a2, excsave5
    movi    a0, WRAPS
    l32i    a2, a0, 0
    addi    a2, a2, 1
    s32i    a2, a0, 0
    movi    a2, RESTART - 1
    wsr     a2, icount
    rsr     a2, excsave5
    rsr     a0, excsave6
    rfi     6
    .irp offset, 0x2c0, 0x300, 0x340, 0x3c0
    fault_at \offset
    .endr
    .org MAIN
    .long   main

    .text
    .balign 4
    .global _start
_start:
    movi    a0, 1
    wsr     a0, windowstart
    movi    a0, 0
    wsr     a0, windowbase
    rsync
    movi    a2, 1
    slli    a3, a2, 12
    wsr     a3, vecbase
    l32i    a8, a3, MAIN
    slli    a1, a2, 24
    addi    a1, a1, -64
    addi    a3, a1, 48              # a caller's stack pointer, for the first overflow
    addi    a4, a1, -12
    s32i    a3, a4, 0
    slli    a3, a2, 18              # windows on, and exceptions
    wsr     a3, ps
    movi    a3, -1                  # so that the count wraps early in every run
    slli    a3, a3, 20
    wsr     a3, icount
    movi    a3, 6
    wsr     a3, icountlevel
    isync
    callx8  a8
    mov     a3, a10
    exit_with_a3

function simcall
    simcall
    retw

function instructions
    movi    a4, WRAPS
1:  l32i    a3, a4, 0
    rsr     a2, icount
    l32i    a5, a4, 0
    bne     a3, a5, 1b
    retw

# An address below the caller's frame, and below where its registers may be spilled.
function stack_below
    addi    a2, a1, -16
    retw

function abort
    movi    a3, FAULTED
    exit_with_a3
