@ r0: Scaling    r1: sums    r2: their number    r3: output

.macro multipliers
    vldrb.8     q2, [r4], #16
    vldrb.s32   q3, [r5], #4
    split       q4, q3
.endm

.macro pass plain, per_channel
    dlstp.32    lr, r2
9:  vldrw.u32   q0, [r1], #16
    .if \per_channel
    multipliers
    .endif
    finish      \plain, q2, q4, q3, r7, q6, q7
    vstrb.32    q0, [r3], #4
    letp        lr, 9b
.endm

    adds        r0, r0, #8
    ldm         r0, {r4-r10}        @ mantissas, shifts, step, zero point, min, max, plain
    vdup.32     q6, r8
    vdup.32     q7, r9
    cbnz        r6, 3f
    multipliers
    cmp         r10, #0
    beq         2f
    pass        1, 0
    b           4f
2:  pass        0, 0
    b           4f
3:  pass        0, 1
4:

.purgem multipliers
.purgem pass
