@ r0: Strip of floats. .Lfuses: as for their products.
@ Eight channels at a time, and for those every pixel.
@
@ r1 taps    r2, r3 a tap    r4 place in the inputs    r5 place of the channels    r6 output
@ r7 pixels left    r8 bias    r9, r10 the taps and their end    r11, r12 input and output steps
@ s0-s7 sums    s8-s15 inputs    s16-s23 weights    s24, s25 min and max

.macro times sum, input, weight
    .if .Lfuses
    vfma.f32 \sum, \input, \weight
    .else
    vmul.f32 \input, \input, \weight
    .endif
.endm

@ Moves a sum that is past `bound` to it. A NaN is past nothing.
.macro limit sum, bound, past
    vcmp.f32 \sum, \bound
    vmrs    APSR_nzcv, fpscr
    it      \past
    vmov\past\().f32 \sum, \bound
.endm

    vpush   {d8-d12}
    ldr     r8, [r0]
    vldr    s24, [r0, #24]
    vldr    s25, [r0, #28]
    ldrd    r9, r10, [r0, #36]
    add     r10, r9, r10, lsl #3
    ldr     r5, [r0, #44]
    lsls    r5, r5, #2
    ldr     r11, [r0, #56]
    ldr     r12, [r0, #64]
2:  ldr     r6, [r0, #60]           @ eight channels
    ldr     r7, [r0, #68]
    add     r6, r5
    mov     r4, r5
3:  vldm    r8, {s0-s7}             @ a pixel
    mov     r1, r9
    b       42f
4:  ldm     r1!, {r2, r3}
    add     r2, r4
    add     r3, r5
    vldm    r2, {s8-s15}
    vldm    r3, {s16-s23}
    times   s0, s8, s16
    times   s1, s9, s17
    times   s2, s10, s18
    times   s3, s11, s19
    times   s4, s12, s20
    times   s5, s13, s21
    times   s6, s14, s22
    times   s7, s15, s23
    .if !.Lfuses
    vadd.f32 s0, s0, s8
    vadd.f32 s1, s1, s9
    vadd.f32 s2, s2, s10
    vadd.f32 s3, s3, s11
    vadd.f32 s4, s4, s12
    vadd.f32 s5, s5, s13
    vadd.f32 s6, s6, s14
    vadd.f32 s7, s7, s15
    .endif
42: cmp     r1, r10
    bne     4b
    .irp sum, s0, s1, s2, s3, s4, s5, s6, s7
    limit   \sum, s24, mi
    limit   \sum, s25, gt
    .endr
    vstm    r6, {s0-s7}
    add     r4, r11
    add     r6, r12
    subs    r7, r7, #1
    bne     3b
    ldr     r1, [r0, #4]
    ldr     r2, [r0, #48]
    add     r8, r8, r1, lsl #3
    adds    r5, r5, #32
    cmp     r5, r2, lsl #2
    bne     2b
    vpop    {d8-d12}

.purgem times
.purgem limit
