@ r0: Floats. .Lfuses: whether one instruction multiplies and adds. On the M4 that takes three
@ cycles, and the two apart take two.
@
@ Two rows of inputs, or the last one alone, meet four filters at a time. Where fewer are left, the
@ first stands in for the others.
@
@ r1, r2 inputs    r3-r6 filters    r7 values left    r8, r9 sums    r10 filters left
@ r11 next filter    r12 rows left    lr stride of the weights
@ s0-s3, s4-s7 sums of each row    s8-s11, s12-s15 inputs    s16-s19 weights    s20, s21 products

@ A weight times an input of each row. The sum of a product waits for one other instruction.
.macro times rows, weight, input0, input1, sum0, sum1
    .if .Lfuses
    vfma.f32 \sum0, \input0, \weight
    .if \rows == 2
    vfma.f32 \sum1, \input1, \weight
    .endif
    .else
    vmul.f32 s20, \input0, \weight
    .if \rows == 2
    vmul.f32 s21, \input1, \weight
    vadd.f32 \sum0, \sum0, s20
    vadd.f32 \sum1, \sum1, s21
    .else
    vadd.f32 \sum0, \sum0, s20
    .endif
    .endif
.endm

.macro four_values rows, filter, sum0, sum1
    vldm    \filter!, {s16-s19}
    .if \rows == 2 || .Lfuses
    times   \rows, s16, s8, s12, \sum0, \sum1
    times   \rows, s17, s9, s13, \sum0, \sum1
    times   \rows, s18, s10, s14, \sum0, \sum1
    times   \rows, s19, s11, s15, \sum0, \sum1
    .else
    vmul.f32 s16, s16, s8
    vmul.f32 s17, s17, s9
    vadd.f32 \sum0, \sum0, s16
    vmul.f32 s18, s18, s10
    vadd.f32 \sum0, \sum0, s17
    vmul.f32 s19, s19, s11
    vadd.f32 \sum0, \sum0, s18
    vadd.f32 \sum0, \sum0, s19
    .endif
.endm

.macro one_value rows, filter, sum0, sum1
    vldm    \filter!, {s16}
    times   \rows, s16, s8, s12, \sum0, \sum1
.endm

.macro each_filter action, rows
    \action \rows, r3, s0, s4
    \action \rows, r4, s1, s5
    \action \rows, r5, s2, s6
    \action \rows, r6, s3, s7
.endm

@ Loads or stores the sums of the r10 + 4 filters, one to three, that are left.
.macro few action
    \action s0, [r8]
    \action s4, [r9]
    cmn     r10, #2
    blt     72f
    \action s1, [r8, #4]
    \action s5, [r9, #4]
    beq     72f
    \action s2, [r8, #8]
    \action s6, [r9, #8]
72:
.endm

    vpush   {d8-d10}
    ldr     r12, [r0, #8]
    ldr     lr, [r0, #16]

2:  ldr     r8, [r0, #28]           @ two rows, or one whose sums also stand in for the second's
    ldr     r1, [r0, #32]
    ldr     r11, [r0, #12]
    ldr     r10, [r0, #20]
    add     r9, r8, r1
    add     r1, r9
    str     r1, [r0, #28]
    cmp     r12, #1
    it      eq
    moveq   r9, r8

3:  ldr     r1, [r0]                @ four filters
    ldr     r2, [r0, #4]
    ldr     r7, [r0, #24]
    add     r2, r1
    mov     r3, r11
    add     r4, r3, lr
    add     r5, r4, lr
    add     r6, r5, lr
    add     r11, r6, lr
    subs    r10, r10, #4
    blo     7f
    vldm    r8, {s0-s3}
    vldm    r9, {s4-s7}
32: subs    r7, r7, #4
    blo     5f
    cmp     r12, #1
    beq     42f
4:  vldm    r1!, {s8-s11}
    vldm    r2!, {s12-s15}
    each_filter four_values, 2
    subs    r7, r7, #4
    bhs     4b
    b       5f
42: vldm    r1!, {s8-s11}
    each_filter four_values, 1
    subs    r7, r7, #4
    bhs     42b
5:  adds    r7, r7, #4
    beq     6f
    cmp     r12, #1
    it      eq
    moveq   r2, r1
52: vldm    r1!, {s8}
    vldm    r2!, {s12}
    each_filter one_value, 2
    subs    r7, r7, #1
    bne     52b
6:  cmp     r12, #1
    bne     61f
    vmov.f32 s4, s0
    vmov.f32 s5, s1
    vmov.f32 s6, s2
    vmov.f32 s7, s3
61: cmp     r10, #0
    blt     8f
    vstm    r8!, {s0-s3}
    vstm    r9!, {s4-s7}
    bne     3b
62: ldrd    r1, r2, [r0]
    add     r1, r1, r2, lsl #1
    str     r1, [r0]
    subs    r12, r12, #2
    bhi     2b
    b       9f

7:  mov     r6, r3
    cmn     r10, #2
    it      le
    movle   r5, r3
    it      lt
    movlt   r4, r3
    few     vldr
    b       32b
8:  few     vstr
    b       62b
9:  vpop    {d8-d10}

.purgem times
.purgem four_values
.purgem one_value
.purgem each_filter
.purgem few
