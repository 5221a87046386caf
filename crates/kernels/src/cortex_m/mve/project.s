@ r0: Tile. Four filters at a time, and for those every pixel. Where fewer are left, the first stands
@ in for the others and the mask keeps their outputs back.
@
@ r0, r2, r4, r6 sums    r1, r3, r5, r7 filters    r8 inputs    r10 output, one pixel past the last
@ r11 pixels left    r9 depth and r12 tile, or among the pixels the input and output steps
@ q2 mantissas    q3, q4 shifts to the right and left    q5 zero point    q6 min    q7 max
@
@ The frame:
@    0 r0-r7 at the start of a pixel    32 depth    36 tile    40 bias    44 mantissas    48 shifts
@   52 filters    56 output    60 channels left    64 from a pixel's last load to the next pixel
@   68 output step

.macro pixels short
2:  ldm         sp, {r0-r7, lr}
    dlstp.8     lr, lr
3:  vldrb.8     q0, [r8], #16
    vldrb.8     q1, [r1], #16
    vmladava.s8 r0, q0, q1
    vldrb.8     q1, [r3], #16
    vmladava.s8 r2, q0, q1
    vldrb.8     q1, [r5], #16
    vmladava.s8 r4, q0, q1
    vldrb.8     q1, [r7], #16
    vmladava.s8 r6, q0, q1
    letp        lr, 3b
    vmov        q0[2], q0[0], r0, r4
    vmov        q0[3], q0[1], r2, r6
    finish      \short, q2, q4, q3, q5, q6, q7
    mls         r3, r11, r12, r10
    vpst
    vstrbt.32   q0, [r3]
    add         r8, r9
    subs        r11, r11, #1
    bne         2b
.endm

    sub         sp, #72
    mov         r12, r0
    add         r1, r0, #20
    ldm         r1, {r1-r3}
    vdup.32     q5, r1
    vdup.32     q6, r2
    vdup.32     q7, r3
    ldr         r9, [r12, #40]
    ldr         r0, [r12]
    ldrd        r1, r2, [r12, #8]
    ldr         r3, [r12, #36]
    ldr         r5, [r12, #44]
    ldrd        r6, r4, [r12, #56]
    ldr         r7, [r12, #64]
    add         r8, r9, #15
    bic         r8, r8, #15
    sub         r6, r6, r8
    strd        r9, r12, [sp, #32]
    add         r8, sp, #40
    stm         r8, {r0-r7}

4:  add         r11, sp, #40        @ four filters
    ldm         r11, {r0-r5}
    vctp.32     r5
    vpsttt
    vldrbt.8    q0, [r0]
    vldrbt.8    q2, [r1]
    vldrbt.s32  q3, [r2]
    ldr         r6, [r12, #4]
    add         r0, r0, r6, lsl #2
    ldr         r6, [r12, #16]
    add         r1, r1, r6, lsl #4
    add         r2, r2, r6, lsl #2
    mov         r8, r3
    mov         r10, r4
    add         r3, r3, r9, lsl #2
    adds        r4, r4, #4
    subs        r6, r5, #4
    stm         r11, {r0-r4, r6}
    mov         r1, r8
    add         r3, r1, r9
    add         r5, r3, r9
    add         r7, r5, r9
    bhs         42f
    mov         r7, r1
    cmn         r6, #2
    it          le
    movle       r5, r1
    it          lt
    movlt       r3, r1
42: ldr         r8, [r12, #48]
    cmp         r8, #0
    bne         7f
5:  vmov        r0, r4, q0[2], q0[0]
    vmov        r2, r6, q0[3], q0[1]
    stm         sp, {r0-r7}
    ldr         r8, [r12, #52]
    ldr         r11, [r12, #68]
    ldr         r0, [r12, #32]
    ldrd        r9, r12, [sp, #64]
    mla         r10, r11, r12, r10
    cmp         r0, #0
    beq         6f
    pixels      1
    b           62f
6:  split       q4, q3
    pixels      0
62: ldrd        r9, r12, [sp, #32]
    ldr         r0, [sp, #60]
    cmp         r0, #0
    bgt         4b
    b           8f

7:  stm         sp, {r0-r7}         @ the offset times the sum of each filter joins its bias
    movs        r0, #0
    movs        r2, #0
    movs        r4, #0
    movs        r6, #0
    dlstp.8     lr, r9
72: vldrb.8     q1, [r1], #16
    vaddva.s8   r0, q1
    vldrb.8     q1, [r3], #16
    vaddva.s8   r2, q1
    vldrb.8     q1, [r5], #16
    vaddva.s8   r4, q1
    vldrb.8     q1, [r7], #16
    vaddva.s8   r6, q1
    letp        lr, 72b
    vmov        q1[2], q1[0], r0, r4
    vmov        q1[3], q1[1], r2, r6
    vmla.s32    q0, q1, r8
    ldm         sp, {r0-r7}
    b           5b
8:  add         sp, #72

.purgem pixels
