@ r0: Tile of one pixel, with a multiple of four channels that have biases.
@
@ An offset is a second vector of inputs. 128 does not fit a byte, so there the sums are negated, and
@ take the products with -127 and with !input, which is made on the stack.
@
@ r0, r2, r4, r6 sums    r1, r3, r5, r7 filters    r8 inputs    r9 depth % 64    r10 bias
@ r11 end of the output    r12 channel, counting up to 0
@ q2 mantissas    q3 shifts    q4 shifts to the left    q5 offset    q6 min    q7 max
@
@ The frame:
@    0 depth    4 zero point    8 bytes read past a filter    12 sign of the sums
@   16 0 if one short multiplier serves all channels    20 step    24 inputs
@   28 blocks of 64 in the depth    32 end of the mantissas    36 end of the shifts    40 old stack

.macro term sum, filter, offset
    vldrb.8     q1, [\filter], #16
    vmladava.s8 \sum, q0, q1
    .if \offset
    vmladava.s8 \sum, q5, q1
    .endif
.endm

.macro sixteen offset
    vldrb.8     q0, [r8], #16
    term        r0, r1, \offset
    term        r2, r3, \offset
    term        r4, r5, \offset
    term        r6, r7, \offset
.endm

.macro filters offset
    ldm         sp, {r0, r2-r6, r8, lr}
2:  add         r3, r1, r0
    add         r5, r3, r0
    add         r7, r5, r0
    vldrb.8     q0, [r10], #16
    .if \offset
    vmul.i32    q0, q0, r4
    .endif
    vmov        r0, r4, q0[2], q0[0]
    vmov        r2, r6, q0[3], q0[1]
    wls         lr, lr, 32f
3:  .rept 4
    sixteen     \offset
    .endr
    le          lr, 3b
32: wlstp.8     lr, r9, 42f
4:  sixteen     \offset
    letp        lr, 4b
42: vmov        q0[2], q0[0], r0, r4
    vmov        q0[3], q0[1], r2, r6
    ldm         sp, {r0, r2-r6, r8, lr}
    .if \offset
    vmul.i32    q0, q0, r4
    .endif
    subs        r1, r7, r3
    add         r3, r11, r12
    cbnz        r5, 5f
    finish      1, q2, q4, q3, r2, q6, q7
    vstrb.32    q0, [r3]
    adds        r12, r12, #4
    bne         2b
    b           8f
5:  cbz         r6, 6f
    ldrd        r6, r5, [sp, #32]
    add         r6, r6, r12, lsl #2
    add         r5, r12
    vldrb.8     q2, [r6]
    vldrb.s32   q3, [r5]
    split       q4, q3
6:  finish      0, q2, q4, q3, r2, q6, q7
    vstrb.32    q0, [r3]
    adds        r12, r12, #4
    bne         2b
.endm

    mov         r4, sp
    ldr         r1, [r0, #40]
    ldrd        r5, r2, [r0, #48]   @ offset, inputs
    movs        r6, #1
    cmp         r5, #128
    bne         13f
    adds        r3, r1, #7
    bic         r3, r3, #7
    subs        r3, r4, r3
    mov         sp, r3
    dlstp.8     lr, r1
12: vldrb.8     q0, [r2], #16
    vmvn        q0, q0
    vstrb.8     q0, [r3], #16
    letp        lr, 12b
    mov         r2, sp
    mov         r5, #-127
    mov         r6, #-1
13: vdup.8      q5, r5
    sub         sp, #48
    str         r6, [sp, #12]
    str         r2, [sp, #24]
    str         r4, [sp, #40]
    ldm         r0, {r3-r12, lr}    @ the scaling, weights and depth
    vdup.32     q6, r9
    vdup.32     q7, r10
    mov         r10, r3
    mov         r1, r12
    mov         r9, lr
    vldrb.8     q2, [r5]
    vldrb.s32   q3, [r6]
    split       q4, q3
    ldr         r12, [r0, #44]
    add         r5, r5, r12, lsl #2
    add         r6, r12
    strd        r5, r6, [sp, #32]
    mov         r2, r8
    rsb         r3, r9, #0
    and         r3, r3, #15
    ldr         r4, [sp, #12]
    eor         r5, r11, #1
    orrs        r5, r5, r7
    mov         r6, r7
    ldr         r7, [sp, #24]
    lsr         r8, r9, #6
    str         r9, [sp]
    and         r9, r9, #63
    add         lr, sp, #4
    stm         lr, {r2-r8}
    ldr         r11, [r0, #60]
    add         r11, r12
    rsb         r12, r12, #0
    ldr         r2, [r0, #48]
    cmp         r2, #0
    bne         7f
    filters     0
    b           8f
7:  filters     1
8:  ldr         r0, [sp, #40]
    mov         sp, r0

.purgem term
.purgem sixteen
.purgem filters
