# Carries out the instruction of the stub at a0, with the instruction counter off. EXCSAVE1 has the
# program's own a0.

    .set CORE, 23                   # the `Core` is at 2^23: QEMU is slow to write to a page of code
    .set SAVED_SAR, 64

.macro others move
    .irp number, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    \move   a\number, a2, 4 * \number
    .endr
.endm

    .section .model, "ax"
    wsr     a2, excsave2
    movi    a2, 0
    wsr     a2, icountlevel
    movi    a2, 1
    slli    a2, a2, CORE
    others  s32i
    s32i    a1, a2, 4
    rsr     a3, excsave2
    s32i    a3, a2, 8
    rsr     a3, sar
    s32i    a3, a2, SAVED_SAR

    addi    a7, a0, 7               # the stub's words
    l32i    a3, a7, 4
    rsr     a4, icount
    sub     a4, a4, a3
    wsr     a4, icount
    l32i    a3, a7, 0
    addi    a7, a7, 8
    mov     a6, a2
    callx4  a3

    l32i    a3, a2, SAVED_SAR
    wsr     a3, sar
    others  l32i
    l32i    a2, a2, 8
    wsr     a2, excsave2
    movi    a2, 6
    wsr     a2, icountlevel
    rsr     a2, excsave2
    jx      a0
