@ r0: Tile, whose weights are packed in pairs    r1: room to widen two pixels, or 0
@
@ Two pixels are widened once, with the offset added, and then meet the filters in fours. For each
@ four values of the depth the room holds the even values of either pixel, and then the odd ones.
@ A pixel that is left, or any if there is no room, is widened in registers. The tile ends empty.
@
@ A word of weights multiplies once as it is, into a mixed sum, and once as its low bytes, into the
@ sum of the first filter of the pair. Multipliers are positive, and shift to the right.
@
@ r0 weights    r1 inputs    r2-r5 free
@ r6, r8 sums of the first and the third filter    r7, r9 their mixed sums
@ r10, r11, r12, lr the same for the second pixel
@
@ The frame:
@    0 bias    4 mantissas    8 shifts    12 output    16 its end    20 bias step    24 step
@   28 zero point    32 output step    36 what r0 moves by before the unrolled loop
@   40 r1 at the start    44 entry to that loop    48 for two pixels r1 at the end, and for one
@   what r1 moves by    52 tile    56 room

@ Takes pixels from the tile: r2 depth    r5 inputs    r6 input step    r12 offset, twice
.macro take pixels, none
    ldr     r12, [sp, #52]
    ldr     r9, [r12, #68]
    subs    r9, r9, #\pixels
    blo     \none
    add     r7, r12, #36
    ldm     r7, {r0, r2-r8}         @ weights, depth, channels, offset, inputs, step, output, step
    str     r9, [r12, #68]
    add     r1, r5, r6, lsl #(\pixels - 1)
    str     r1, [r12, #52]
    add     r1, r7, r8, lsl #(\pixels - 1)
    str     r1, [r12, #60]
    add     r3, r7
    str     r7, [sp, #12]
    str     r3, [sp, #16]
    ldr     r1, [r12]
    ldr     r3, [r12, #8]
    ldr     r7, [r12, #12]
    str     r1, [sp]
    str     r3, [sp, #4]
    str     r7, [sp, #8]
    pkhbt   r12, r4, r4, lsl #16
.endm

@ Starts the sums of a pixel from the biases of the next four filters.
.macro start
    ldr     r2, [sp]
    ldr     r3, [sp, #20]
    ldr     r1, [sp, #40]
    ldr     r6, [r2]
    ldr     r7, [r2, #4]
    ldr     r8, [r2, #8]
    ldr     r9, [r2, #12]
    add     r2, r2, r3, lsl #2
    str     r2, [sp]
    add     r7, r6, r7, lsl #8
    add     r9, r8, r9, lsl #8
.endm

@ Two values of two pixels, in r2 and r3, times a pair of filters.
.macro by_two weights, sum0, mixed0, sum1, mixed1
    smlad   \mixed0, r2, \weights, \mixed0
    smlad   \mixed1, r3, \weights, \mixed1
    sxtb16  \weights, \weights
    smlad   \sum0, r2, \weights, \sum0
    smlad   \sum1, r3, \weights, \sum1
.endm

.macro step2 at
    ldr     r2, [r1, #\at]
    ldr     r3, [r1, #(\at + 4)]
    ldr     r4, [r0, #\at]
    ldr     r5, [r0, #(\at + 4)]
    by_two  r4, r6, r7, r10, r11
    by_two  r5, r8, r9, r12, lr
.endm

.macro by_one weights, values, sum, mixed
    smlad   \mixed, \values, \weights, \mixed
    sxtb16  \weights, \weights
    smlad   \sum, \values, \weights, \sum
.endm

@ Four values of one pixel. r12 holds the offset.
.macro step1 index
    ldr     r3, [r1, #(4 * \index)]
    ldr     r4, [r0, #(16 * \index)]
    ldr     r5, [r0, #(16 * \index + 4)]
    ldr     r10, [r0, #(16 * \index + 8)]
    ldr     r11, [r0, #(16 * \index + 12)]
    sxtab16 r2, r12, r3
    sxtab16 r3, r12, r3, ror #8
    by_one  r4, r2, r6, r7
    by_one  r5, r2, r8, r9
    by_one  r10, r3, r6, r7
    by_one  r11, r3, r8, r9
.endm

@ Scales a doubled sum by the low byte of r2, and adds the zero point in r1. The second rounding
@ moves halves away from zero, so a negative value gives one up; the last bit shifted out rounds.
.macro scale sum, mantissa
    smmulr  \sum, \sum, \mantissa
    add     \sum, \sum, \sum, asr #31
    asrs    \sum, \sum, r2
    adcs    \sum, \sum, r1
    ssat    \sum, #8, \sum
.endm

@ Turns a sum and its mixed sum into the doubled sums of both filters.
.macro separate sum, mixed
    subs    \mixed, \mixed, \sum
    asrs    \mixed, \mixed, #7
    lsls    \sum, \sum, #1
.endm

@ r3 and r4 hold the mantissas of the pair.
.macro scale_pair pixels, sum0, mixed0, sum1, mixed1
    separate \sum0, \mixed0
    scale   \sum0, r3
    .if \pixels == 2
    separate \sum1, \mixed1
    scale   \sum1, r3
    .endif
    lsrs    r2, r2, #8
    scale   \mixed0, r4
    .if \pixels == 2
    scale   \mixed1, r4
    .endif
.endm

@ Stores the outputs of four filters, and compares their end with that of the pixel.
.macro end pixels
    ldr     r5, [sp, #4]
    ldr     r4, [sp, #8]
    ldr     r1, [sp, #24]
    ldr     r2, [r4]
    ldr     r3, [r5]
    add     r4, r4, r1, lsl #2
    add     r1, r5, r1, lsl #4
    str     r4, [sp, #8]
    str     r1, [sp, #4]
    ldr     r4, [r5, #4]
    ldr     r1, [sp, #28]
    mvns    r2, r2
    add     r2, r2, #0x01010101     @ four shifts to the right
    scale_pair \pixels, r6, r7, r10, r11
    ldr     r3, [r5, #8]
    ldr     r4, [r5, #12]
    ldr     r5, [sp, #12]
    lsrs    r2, r2, #8
    scale_pair \pixels, r8, r9, r12, lr
    ldr     r3, [sp, #16]
    .if \pixels == 2
    ldr     r4, [sp, #32]
    add     r4, r5
    strb    r10, [r4]
    strb    r11, [r4, #1]
    strb    r12, [r4, #2]
    strb    lr, [r4, #3]
    .endif
    strb    r6, [r5]
    strb    r7, [r5, #1]
    strb    r8, [r5, #2]
    strb    r9, [r5, #3]
    adds    r5, r5, #4
    str     r5, [sp, #12]
    cmp     r5, r3
.endm

@ Finds the entry that skips r3 of the four parts of an unrolled loop.
.macro enter first, second
    .p2align 2                      @ or the linker may move `adr` off the word that it counts from
    adr.w   r6, \first
    adr.w   r7, \second
    subs    r7, r7, r6
    mla     r6, r3, r7, r6
    adds    r6, r6, #1
    str     r6, [sp, #44]
.endm

    sub     sp, #60
    ldr     r3, [r0, #4]
    ldrd    r4, r5, [r0, #16]
    ldr     r6, [r0, #64]
    add     r7, sp, #20
    stm     r7, {r3-r6}
    strd    r0, r1, [sp, #52]
    cmp     r1, #0
    beq     6f
    ldr     r2, [r0, #40]
    adds    r2, r2, #3
    lsrs    r2, r2, #2              @ the fours of the depth
    negs    r3, r2
    and     r3, r3, #3
    enter   4f, 41f
    add     r2, r1, r2, lsl #4
    lsls    r3, r3, #4
    subs    r1, r1, r3
    negs    r3, r3
    strd    r3, r1, [sp, #36]
    str     r2, [sp, #48]

2:  take    2, 6f
    ldr     r1, [sp, #48]
    ldr     r11, [sp, #56]
    add     r6, r5
    subs    r2, r2, #4
21: ldr     r3, [r5, r2]            @ backward, and the first four last
    ldr     r4, [r6, r2]
    sxtab16 r8, r12, r3, ror #8
    sxtab16 r9, r12, r4, ror #8
    sxtab16 r3, r12, r3
    sxtab16 r4, r12, r4
    str     r9, [r1, #-4]
    str     r8, [r1, #-8]
    str     r4, [r1, #-12]
    str     r3, [r1, #-16]!
    subs    r2, r2, #4
    bge     21b
    movs    r2, #0
    cmp     r1, r11
    bne     21b

3:  ldr     r4, [sp, #36]           @ four filters
    ldr     r5, [sp, #44]
    start
    add     r0, r4
    mov     r10, r6
    mov     r11, r7
    mov     r12, r8
    mov     lr, r9
    bx      r5
4:  step2   0
    step2   8
41: .irp at, 16, 24, 32, 40, 48, 56
    step2   \at
    .endr
    ldr     r2, [sp, #48]
    adds    r0, r0, #64
    adds    r1, r1, #64
    cmp     r1, r2
    bne     4b
    end     2
    bne     3b
    b       2b

6:  ldr     r0, [sp, #52]           @ the first four stands apart from the loop, which may overlap it
    ldr     r2, [r0, #40]
    subs    r4, r2, #1
    ubfx    r3, r4, #2, #2
    rsb     r3, r3, #4
    enter   8f, 81f
    and     r4, r4, #3
    adds    r4, r4, #1
    sub     r4, r4, r3, lsl #2
    lsls    r3, r3, #4
    rsb     r3, r3, #16
    str     r3, [sp, #36]
    str     r4, [sp, #48]

61: take    1, 9f
    str     r5, [sp, #40]
    add     lr, r5, r2
7:  start                           @ four filters
    step1   0
    ldr     r4, [sp, #44]
    ldr     r2, [sp, #36]
    ldr     r3, [sp, #48]
    add     r0, r2
    add     r1, r3
    bx      r4
8:  step1   0
81: step1   1
    step1   2
    step1   3
    adds    r0, r0, #64
    adds    r1, r1, #16
    cmp     r1, lr
    bne     8b
    end     1
    bne     7b
    b       61b
9:  add     sp, #60

.purgem take
.purgem start
.purgem by_two
.purgem step2
.purgem by_one
.purgem step1
.purgem scale
.purgem separate
.purgem scale_pair
.purgem end
.purgem enter
