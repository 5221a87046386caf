@ r0: Strip of a 16x8 layer whose sums fit words, and whose shifts are to the right.
@ Eight channels at a time, and for those every pixel. Even and odd channels are kept apart.
@
@ r3, r4 a tap    r5 output    r6 taps    r7 place in the inputs    r8 channel    r9 input step
@ r10 output step    r11 pixels left    r12 strip
@ q5 the places of the bytes of every other word    q6 min    q7 max
@
@ The frame, each for the even channels and then the odd ones:    0 biases    32 mantissas    64 shifts

@ r0 bias, r2 mantissas, r4 2^15, q4 as q5 for every fourth word. A mantissa is rounded to its upper half.
.macro prepare at
    vldrb.u8    q0, [r0, q4]
    vstrw.32    q0, [sp, #\at]
    vldrb.u8    q0, [r2, q5]
    vqadd.s32   q0, q0, r4
    vshr.u32    q0, q0, #16
    vshl.i32    q0, q0, #16
    vstrw.32    q0, [sp, #(32 + \at)]
.endm

.macro scale sums, at
    vldrw.u32   q2, [sp, #(32 + \at)]
    vqdmulh.s32 \sums, \sums, q2
    vldrw.u32   q2, [sp, #(64 + \at)]
    vrshl.s32   \sums, \sums, q2
.endm

    vpush       {d8-d15}
    sub         sp, #96
    mov         r12, r0
    movs        r0, #0
    vidup.u32   q5, r0, #8
    mov         r0, #0x01010101
    vmul.i32    q5, q5, r0
    movw        r0, #0x0100
    movt        r0, #0x0302
    vadd.i32    q5, q5, r0
    ldrd        r0, r1, [r12, #24]
    vdup.16     q6, r0
    vdup.16     q7, r1
    ldr         r8, [r12, #44]
    ldr         r9, [r12, #56]
    ldr         r10, [r12, #64]

2:  ldm         r12, {r0-r4}        @ eight channels: bias, its step, mantissas, shifts, step
    ldr         r5, [r12, #44]
    sub         r5, r8, r5
    mla         r0, r5, r1, r0
    muls        r5, r4, r5
    add         r2, r2, r5, lsl #2
    add         r3, r5
    mov         r4, #0x8000
    vmov.i8     q4, #0xf8
    vand        q4, q4, q5
    vadd.i8     q4, q4, q5
    prepare     0
    adds        r0, r0, #8
    adds        r2, r2, #4
    prepare     16
    vldrb.s16   q0, [r3]
    vmovlb.s16  q1, q0
    vstrw.32    q1, [sp, #64]
    vmovlt.s16  q1, q0
    vstrw.32    q1, [sp, #80]
    lsl         r7, r8, #1
    ldr         r5, [r12, #60]
    add         r5, r7
    ldr         r11, [r12, #68]

3:  vldrw.u32   q0, [sp]            @ a pixel
    vldrw.u32   q1, [sp, #16]
    ldrd        r6, r3, [r12, #36]
    wls         lr, r3, 5f
4:  ldrd        r3, r4, [r6], #8
    add         r3, r7
    add         r4, r8
    vldrb.8     q2, [r3]
    vldrb.s16   q3, [r4]
    vmullb.s16  q4, q2, q3
    vadd.i32    q0, q0, q4
    vmullt.s16  q4, q2, q3
    vadd.i32    q1, q1, q4
    le          lr, 4b
5:  scale       q0, 0
    scale       q1, 16
    vqmovnb.s32 q0, q0
    vqmovnt.s32 q0, q1
    vmax.s16    q0, q0, q6
    vmin.s16    q0, q0, q7
    vstrb.8     q0, [r5]
    add         r7, r9
    add         r5, r10
    subs        r11, r11, #1
    bne         3b

    add         r8, r8, #8
    ldr         r0, [r12, #48]
    cmp         r8, r0
    bne         2b
    add         sp, #96
    vpop        {d8-d15}

.purgem prepare
.purgem scale
