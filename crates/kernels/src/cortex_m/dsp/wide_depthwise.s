@ r0: Strip of a 16x8 layer whose sums fit words, and whose shifts are by two or more to the right.
@ Four channels at a time, and for those every pixel.
@
@ r0-r3 sums    r4-r7 values    r8 taps    r9, r11 places in the inputs    r10 channel
@ r12 end of the taps    lr strip
@
@ The frame:
@    0 four biases    16 taps    20 their end    24 four mantissas, each with its shift
@   56 min, twice    60 max, twice    64 output    68 output step    72 input step    76 pixels left

@ r0 bias, r1 mantissas, r2 shifts, r3 2^15. A mantissa is rounded to its upper half.
.macro prepare channel
    ldr     r4, [r0, #(8 * \channel)]
    str     r4, [sp, #(4 * \channel)]
    ldr     r4, [r1, #(4 * \channel)]
    qadd    r4, r4, r3
    bfc     r4, #0, #16
    ldrsb   r5, [r2, #\channel]
    mvns    r5, r5
    strd    r4, r5, [sp, #(24 + 8 * \channel)]
.endm

@ The last bit shifted out rounds.
.macro scale sum, mantissa, shift
    smmul   \sum, \sum, \mantissa
    asrs    \sum, \sum, \shift
    adc     \sum, \sum, #0
    ssat    \sum, #16, \sum
.endm

.macro scale_pair low, high
    ldm     r8!, {r4-r7}
    scale   \low, r4, r5
    scale   \high, r6, r7
    pkhbt   \low, \low, \high, lsl #16
.endm

.macro store pair, at
    ssub16  r1, \pair, r4
    sel     \pair, \pair, r4
    ssub16  r1, \pair, r5
    sel     \pair, r5, \pair
    str     \pair, [r6, #\at]
.endm

    sub     sp, #80
    mov     lr, r0
    ldrd    r0, r1, [lr, #36]
    add     r1, r0, r1, lsl #3
    strd    r0, r1, [sp, #16]
    ldrd    r0, r1, [lr, #24]
    pkhbt   r0, r0, r0, lsl #16
    pkhbt   r1, r1, r1, lsl #16
    strd    r0, r1, [sp, #56]
    ldr     r0, [lr, #64]
    ldr     r1, [lr, #56]
    strd    r0, r1, [sp, #68]
    ldr     r10, [lr, #44]

2:  ldm     lr, {r0, r3-r6}         @ four channels: bias, its step, mantissas, shifts, step
    ldr     r7, [lr, #44]
    sub     r7, r10, r7
    mla     r0, r7, r3, r0
    muls    r7, r6, r7
    add     r1, r4, r7, lsl #2
    adds    r2, r5, r7
    mov     r3, #0x8000
    prepare 0
    prepare 1
    prepare 2
    prepare 3
    lsl     r9, r10, #1
    ldr     r6, [lr, #60]
    add     r6, r9
    ldr     r12, [lr, #68]

3:  str     r6, [sp, #64]           @ a pixel
    str     r12, [sp, #76]
    ldm     sp, {r0-r3, r8, r12}
    add     r11, r9, #4
    b       42f
4:  ldrd    r4, r5, [r8], #8
    ldr     r6, [r4, r9]
    ldr     r4, [r4, r11]
    ldr     r5, [r5, r10]
    sxtb16  r7, r5
    sxtb16  r5, r5, ror #8
    smlabb  r0, r6, r7, r0
    smlatb  r1, r6, r5, r1
    smlabt  r2, r4, r7, r2
    smlatt  r3, r4, r5, r3
42: cmp     r8, r12
    bne     4b
    add     r8, sp, #24
    scale_pair r0, r1
    scale_pair r2, r3
    ldm     r8, {r4-r8, r12}
    store   r0, 0
    store   r2, 4
    add     r6, r7
    add     r9, r8
    subs    r12, r12, #1
    bne     3b

    add     r10, r10, #4
    ldr     r0, [lr, #48]
    cmp     r10, r0
    bne     2b
    add     sp, #80

.purgem prepare
.purgem scale
.purgem scale_pair
.purgem store
