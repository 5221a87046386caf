# Makes a macro of each instruction that QEMU lacks. It jumps to a stub that calls `call.s`, and that
# names the instruction's function in `instructions.rs` and its operands.

    .set MODEL, 0x400               # where `link.x` puts `call.s`

    .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    .set a\number, \number
    .set q\number, \number
    .endr

# The counter sees eleven instructions of a call, and is to see one. The caller adds `extra`.
.macro call_model name, extra, operands:vararg
    j       .Lstub\@
.Lback\@:
    .subsection 1
    .balign 4
.Lstub\@:
    wsr     a0, excsave1
    movi    a0, MODEL
    callx0  a0
    rsr     a0, excsave1
    j       .Lback\@
    .balign 4
    .long   model.\name, 10 + \extra
    .ifnb \operands
    .long   \operands
    .endif
    .subsection 0
.endm

# It takes three bytes, as the compiler expects.
.macro scalar_instruction name
.macro \name operands:vararg
    call_model \name, 0, \operands
.endm
.endm

# It may end a zero-overhead loop, which only goes round if no jump leads to its end.
.macro vector_instruction name
.macro \name operands:vararg
    call_model \name, 1, \operands
    nop.n
.endm
.endm
