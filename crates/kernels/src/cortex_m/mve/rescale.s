@ r0: Scaling    r1: sums    r2: their number    r3: output    r12: the first channel

.macro multipliers
    vldrb.8     q2, [r5], #16
    vldrb.s32   q3, [r6], #4
    split       q4, q3
.endm

.macro pass short, per_channel
    dlstp.32    lr, r2
9:  vldrw.u32   q0, [r1], #16
    vldrb.8     q1, [r0]
    add         r0, r0, r4, lsl #2
    vadd.i32    q0, q0, q1
    .if \per_channel
    multipliers
    .endif
    finish      \short, q2, q4, q3, r8, q6, q7
    vstrb.32    q0, [r3], #4
    letp        lr, 9b
.endm

    ldm         r0, {r0, r4-r11}    @ bias, its step, mantissas, shifts, step, zero point, min, max, short
    mla         r0, r12, r4, r0
    mul         r12, r12, r7
    add         r5, r5, r12, lsl #2
    add         r6, r12
    vdup.32     q6, r9
    vdup.32     q7, r10
    cmp         r7, #0
    bne         3f
    multipliers
    cmp         r11, #0
    beq         2f
    pass        1, 0
    b           4f
2:  pass        0, 0
    b           4f
3:  pass        0, 1
4:

.purgem multipliers
.purgem pass
