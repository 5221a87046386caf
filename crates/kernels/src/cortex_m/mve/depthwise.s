@ r0: Strip. Sixteen channels at a time, or the last eight, and for those every pixel.
@ Products of even and of odd channels are summed apart, and put in order through the stack.
@
@ r0 bias    r1 mantissas    r2 shifts    r3, r4 a tap    r5 output    r6 taps
@ r7 place in the inputs    r8 channel    r9 offset    r10 zero point    r11 pixels left    r12 strip

.macro eight even, odd, at
    vldrb.s16   q4, [r3, #\at]
    vldrb.s16   q5, [r4, #\at]
    vadd.i16    q4, q4, r9
    vmullb.s16  q6, q4, q5
    vadd.i32    \even, \even, q6
    vmullt.s16  q6, q4, q5
    vadd.i32    \odd, \odd, q6
.endm

.macro store short, at
    vldrw.u32   q0, [sp, #(4 * \at)]
    vldrb.8     q1, [r0, #(4 * \at)]
    vadd.i32    q0, q0, q1
    vldrb.8     q2, [r1, #(4 * \at)]
    vldrb.s32   q3, [r2, #\at]
    .if !\short
    split       q4, q3
    .endif
    finish      \short, q2, q4, q3, r10, q6, q7
    vstrb.32    q0, [r5, #\at]
.endm

.macro stores short, channels
    store       \short, 0
    store       \short, 4
    .if \channels == 16
    store       \short, 8
    store       \short, 12
    .endif
.endm

.macro block channels
    ldr         r5, [r12, #60]
    add         r5, r8
    ldr         r11, [r12, #68]
    mov         r7, r8
2:  vmov.i32    q0, #0
    vmov.i32    q1, #0
    .if \channels == 16
    vmov.i32    q2, #0
    vmov.i32    q3, #0
    .endif
    ldrd        r6, r3, [r12, #36]
    wls         lr, r3, 4f
3:  ldrd        r3, r4, [r6], #8
    add         r3, r7
    add         r4, r8
    eight       q0, q1, 0
    .if \channels == 16
    eight       q2, q3, 8
    .endif
    le          lr, 3b
4:  mov         r3, sp
    vst20.32    {q0, q1}, [r3]
    vst21.32    {q0, q1}, [r3]!
    .if \channels == 16
    vst20.32    {q2, q3}, [r3]
    vst21.32    {q2, q3}, [r3]
    .endif
    ldr         r3, [r12, #24]
    vdup.32     q6, r3
    ldr         r3, [r12, #32]
    cmp         r3, #0
    bne         5f
    stores      0, \channels
    b           6f
5:  stores      1, \channels
6:  ldr         r3, [r12, #56]
    add         r7, r3
    ldr         r3, [r12, #64]
    add         r5, r3
    subs        r11, r11, #1
    bne         2b
.endm

    sub         sp, #64
    mov         r12, r0
    ldrd        r1, r2, [r12, #8]
    ldr         r10, [r12, #20]
    ldr         r3, [r12, #28]
    vdup.32     q7, r3
    ldr         r8, [r12, #44]
    ldr         r9, [r12, #52]
    ldr         r0, [r12]
    b           72f
7:  block       16
    ldr         r3, [r12, #4]
    add         r0, r0, r3, lsl #4
    ldr         r3, [r12, #16]
    add         r1, r1, r3, lsl #6
    add         r2, r2, r3, lsl #4
    add         r8, r8, #16
72: ldr         r3, [r12, #48]
    sub         r3, r3, r8
    cmp         r3, #8
    bhi         7b
    bne         8f
    block       8
8:  add         sp, #64

.purgem eight
.purgem store
.purgem stores
.purgem block
