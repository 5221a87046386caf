@ r0: Tile of one pixel, with a multiple of four channels and an offset other than -127.
@
@ An offset does not fit a byte if it is 128. So the sums are negated, and take the products of the
@ weights with !input and with 1 - offset, which both do.
@
@ r0, r2, r4, r6 sums    r1, r3, r5, r7 filters    r8 inputs    r9 depth    r10 bias
@ r11 end of the output    r12 channel, counting up to 0
@ q2 mantissas    q3 shifts    q4 shifts to the left    q5 1 - offset    q6 min    q7 max
@
@ The frame:
@    0 inputs    4 blocks of 64 in the depth    8 zero point    12 bytes read past a filter
@   16 bytes read past the next bias    20 0 if one plain multiplier serves all channels
@   24 end of the mantissas    28 end of the shifts    32 step

.macro term sum, filter, offset
    vldrb.8     q1, [\filter], #16
    vmladava.s8 \sum, q0, q1
    .if \offset
    vmladava.s8 \sum, q5, q1
    .endif
.endm

.macro sixteen offset
    vldrb.8     q0, [r8], #16
    .if \offset
    vmvn        q0, q0
    .endif
    term        r0, r1, \offset
    term        r2, r3, \offset
    term        r4, r5, \offset
    term        r6, r7, \offset
.endm

.macro filters offset
2:  add         r3, r1, r9
    add         r5, r3, r9
    add         r7, r5, r9
    vldrb.8     q0, [r10], #16
    .if \offset
    vneg.s32    q0, q0
    .endif
    vmov        r0, r4, q0[2], q0[0]
    vmov        r2, r6, q0[3], q0[1]
    ldrd        r8, lr, [sp]
    wls         lr, lr, 32f
3:  .rept 4
    sixteen     \offset
    .endr
    le          lr, 3b
32: and         lr, r9, #63
    wlstp.8     lr, lr, 42f
4:  sixteen     \offset
    letp        lr, 4b
42: vmov        q0[2], q0[0], r0, r4
    vmov        q0[3], q0[1], r2, r6
    .if \offset
    vneg.s32    q0, q0
    .endif
    ldm         sp, {r0-r5}
    subs        r1, r7, r3
    sub         r10, r10, r4
    add         r3, r11, r12
    cbnz        r5, 5f
    finish      1, q2, q4, q3, r2, q6, q7
    vstrb.32    q0, [r3]
    adds        r12, r12, #4
    bne         2b
    b           8f
5:  ldr         r6, [sp, #32]
    cbz         r6, 6f
    ldrd        r4, r5, [sp, #24]
    add         r4, r4, r12, lsl #2
    add         r5, r12
    vldrb.8     q2, [r4]
    vldrb.s32   q3, [r5]
    split       q4, q3
6:  finish      0, q2, q4, q3, r2, q6, q7
    vstrb.32    q0, [r3]
    adds        r12, r12, #4
    bne         2b
.endm

    sub         sp, #40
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
    strd        r5, r6, [sp, #24]
    str         r7, [sp, #32]
    eor         r11, r11, #1
    orr         r7, r7, r11
    rsb         r6, r4, #4
    lsls        r6, r6, #2
    rsb         r5, r9, #0
    and         r5, r5, #15
    mov         r4, r8
    lsr         r3, r9, #6
    ldr         r2, [r0, #52]
    stm         sp, {r2-r7}
    ldr         r11, [r0, #60]
    add         r11, r12
    rsb         r12, r12, #0
    ldr         r2, [r0, #48]
    cmp         r2, #0
    bne         7f
    filters     0
    b           8f
7:  rsb         r2, r2, #1
    vdup.8      q5, r2
    filters     1
8:  add         sp, #40

.purgem term
.purgem sixteen
.purgem filters
