@ r0: Addition. .Lbytes: the size of a value.
@ Every shift is to the right, so one less in a negative value rounds it away from zero.

.macro scale value, mantissa, shift
    vqrdmulh.s32 \value, \value, \mantissa
    vshr.s32    q2, \value, #31
    vadd.i32    \value, \value, q2
    vrshl.s32   \value, \shift
.endm

.macro operand value, from, zero, mantissa, shift
    .if .Lbytes == 1
    vldrb.s32   \value, [\from], #4
    vsub.i32    \value, \value, \zero
    vshl.i32    \value, \value, #20
    .else
    vldrh.s32   \value, [\from], #8
    vshl.i32    \value, \value, #15
    .endif
    scale       \value, \mantissa, \shift
.endm

    vpush       {d8, d9}
    ldrd        r1, r2, [r0, #56]
    vdup.32     q3, r1
    vdup.32     q4, r2
    ldr         lr, [r0, #12]
    ldr         r3, [r0, #52]
    add         r4, r0, #16
    ldm         r4, {r4-r12}        @ zero point, mantissa and shift, three times
    ldm         r0, {r0-r2}         @ left, right, output
    rsb         r6, r6, #0
    rsb         r9, r9, #0
    rsb         r12, r12, #0
    dlstp.32    lr, lr
2:  operand     q0, r0, r4, r5, r6
    operand     q1, r1, r7, r8, r9
    vmla.s32    q0, q1, r3
    scale       q0, r11, r12
    vadd.i32    q0, q0, r10
    vmax.s32    q0, q0, q3
    vmin.s32    q0, q0, q4
    .if .Lbytes == 1
    vstrb.32    q0, [r2], #4
    .else
    vstrh.32    q0, [r2], #8
    .endif
    letp        lr, 2b
    vpop        {d8, d9}

.purgem scale
.purgem operand
