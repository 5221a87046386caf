@ r0: Tile    r1: room to widen a group    r2: the most pixels in one, 2 or 3
@
@ A group of pixels is widened once, with the offset added, and then meets the filters in pairs. For
@ each four values of the depth it holds a word of even values for each pixel, and then the odd ones.
@ The first four take only the `lead` values that make the rest a multiple of four, so no load leaves
@ its row. At the end the tile is left with one pixel or none.
@
@ The last of an odd number of filters pairs with the one before it. A lone filter pairs with itself,
@ and takes the way of large multipliers, which then stores only one of the two.
@
@ A run of loads takes one cycle more than it has loads, so runs are long. Only the last load of a
@ run moves its base.
@
@ r0 first filter    r1 stride    r2 widened values    r3-r7 free
@ r8, r10, r12 sums of the first filter    r9, r11, lr sums of the second
@
@ The frame:
@    0 bias    4 mantissas    8 shifts    12 output    16 output of the last pair    20 bias step
@   24 step    28 zero point    32 output step    36 stride    40 lead    44 room    48 tile
@   52 most pixels    56 r2 at the start    60 r2 at the end    64 entry to the unrolled loop
@   68 pixels of this group    72 first shifts    76 the shifts of a lone filter

@ The weights in r3 and r4 times a value of each pixel. `first` starts from the biases in r8 and r9.
.macro by_three first
    .if \first
    smlad   r12, r7, r3, r8
    smlad   lr, r7, r4, r9
    smlad   r10, r6, r3, r8
    smlad   r11, r6, r4, r9
    .else
    smlad   r12, r7, r3, r12
    smlad   lr, r7, r4, lr
    smlad   r10, r6, r3, r10
    smlad   r11, r6, r4, r11
    .endif
    smlad   r8, r5, r3, r8
    smlad   r9, r5, r4, r9
.endm

@ Four values of three pixels. No register can keep the weights, so they are loaded twice.
.macro step3 first
    ldr     r3, [r0]
    ldr     r4, [r0, r1]
    ldr     r5, [r2, #16]
    ldr     r6, [r2, #20]
    ldr     r7, [r2, #24]!
    sxtb16  r3, r3
    sxtb16  r4, r4
    by_three \first
    ldr     r5, [r2, #4]
    ldr     r6, [r2, #8]
    ldr     r7, [r2, #12]
    ldr     r4, [r0, r1]
    .if \first
    ldr     r3, [r0]
    .else
    ldr     r3, [r0], #4
    .endif
    sxtb16  r3, r3, ror #8
    sxtb16  r4, r4, ror #8
    by_three 0
.endm

@ Four values of two pixels, `at` bytes past r2.
.macro step2 first, at
    ldr     r5, [r2, #\at]
    ldr     r6, [r2, #(\at + 4)]
    ldr     r7, [r2, #(\at + 8)]
    ldr     r12, [r2, #(\at + 12)]
    ldr     r4, [r0, r1]
    .if \first
    ldr     r3, [r0]
    sxtb16  lr, r3
    smlad   r10, r6, lr, r8
    .else
    ldr     r3, [r0], #4
    sxtb16  lr, r3
    smlad   r10, r6, lr, r10
    .endif
    smlad   r8, r5, lr, r8
    sxtb16  lr, r4
    .if \first
    smlad   r11, r6, lr, r9
    .else
    smlad   r11, r6, lr, r11
    .endif
    smlad   r9, r5, lr, r9
    sxtb16  r3, r3, ror #8
    sxtb16  r4, r4, ror #8
    smlad   r8, r7, r3, r8
    smlad   r9, r7, r4, r9
    smlad   r10, r12, r3, r10
    smlad   r11, r12, r4, r11
.endm

@ r0-r2 pixels    r3 depth - 4    r10 end of the room    r11 its start    lr offset, twice
@ It goes backward, and so ends with the lead in r4 to `last`.
.macro widen pixels, odd0, odd1, last
3:  ldr     r4, [r0, r3]
    ldr     r5, [r1, r3]
    .if \pixels == 3
    ldr     r6, [r2, r3]
    sxtab16 r9, lr, r6, ror #8
    sxtab16 r6, lr, r6
    .endif
    sxtab16 \odd0, lr, r4, ror #8
    sxtab16 \odd1, lr, r5, ror #8
    sxtab16 r4, lr, r4
    sxtab16 r5, lr, r5
    stmdb   r10!, {r4-\last}
    subs    r3, r3, #4
    bge     3b
    movs    r3, #0
    cmp     r10, r11
    bne     3b
    ldr     r0, [sp, #40]
    subs    r3, r3, #1
    lsls    r0, r0, #3
    lsls    r3, r3, r0              @ the bytes past the lead
    beq     32f
    sxtb16  r2, r3
    sxtb16  r3, r3, ror #8
    bics    r4, r2
    bics    r5, r2
    bics    \odd0, r3
    bics    \odd1, r3
    .if \pixels == 3
    bics    r6, r2
    bic     r9, r3
    .endif
    stm     r11, {r4-\last}
32:
.endm

.macro scale sum, mantissa
    finish  \sum, \mantissa, r2, r7, r3, r4, r5, \sum
.endm

@ r5 the steps after the first, and the others as for `widen`.
.macro group pixels
    and     r6, r5, #3
    .p2align 2                      @ or the linker may move `adr` off the word that it counts from
    adr.w   r7, \pixels\()51f
    adr.w   r8, \pixels\()52f
    sub     r7, r8, r7
    mls     r8, r6, r7, r8
    add     r8, #1
    .if \pixels == 3
    movs    r7, #24
    mla     r7, r5, r7, r11
    add     r10, r7, #24
    adds    r7, r7, #8
    sub     r6, r11, #16
    .else
    add     r7, r11, r5, lsl #4
    adds    r7, r7, #16
    mov     r10, r7
    add     r6, r11, r6, lsl #4
    subs    r6, r6, #48
    .endif
    add     r4, sp, #56
    stm     r4, {r6-r8}
    .if \pixels == 3
    widen   3, r7, r8, r9
    .else
    widen   2, r6, r7, r7
    .endif
    ldr     r0, [r12, #36]

\pixels\()4:                        @ a pair of filters
    ldr     r3, [sp]
    ldr     r4, [sp, #20]
    ldr     r1, [sp, #36]
    ldr     r2, [sp, #(44 + 12 * (\pixels - 2))]
    ldr     r8, [r3]
    ldr     r9, [r3, r4]
    add     r3, r3, r4, lsl #1
    str     r3, [sp]
    .if \pixels == 3
    step3   1
    .else
    step2   1, 0
    ldr     r2, [sp, #56]
    .endif
    ldr     r3, [sp, #40]
    ldr     r4, [sp, #64]
    add     r0, r3
    bx      r4
5:  .irp at, 0, 16, 32, 48
    .if \at == 48
\pixels\()51:
    .endif
    .if \pixels == 3
    step3   0
    .else
    step2   0, \at
    .endif
    .endr
\pixels\()52:
    .if \pixels == 2
    adds    r2, r2, #64
    .endif
    ldr     r3, [sp, #60]
    cmp     r2, r3
    bne     5b

    add     r0, r1
    ldr     r3, [sp, #4]
    ldr     r4, [sp, #8]
    ldr     r5, [sp, #24]
    ldr     r7, [sp, #28]
    ldr     r6, [r3]
    ldr     r1, [r3, r5, lsl #2]
    ldrsh   r2, [r4]
    add     r3, r3, r5, lsl #3
    add     r4, r4, r5, lsl #1
    str     r3, [sp, #4]
    str     r4, [sp, #8]
    mvns    r2, r2                  @ both extra shifts
    cmp     r2, #256
    blt     7f
    lsls    r3, r2, #24
    ble     7f
    mov     r5, #0x40000000
    scale   r8, r6
    scale   r10, r6
    .if \pixels == 3
    scale   r12, r6
    .endif
    lsrs    r2, r2, #8
    scale   r9, r1
    scale   r11, r1
    .if \pixels == 3
    scale   lr, r1
    .endif
    ldr     r3, [sp, #12]
    ldr     r4, [sp, #32]
    ldr     r5, [sp, #16]
    adds    r6, r3, r4
    strb    r8, [r3]
    strb    r9, [r3, #1]
    strb    r10, [r6]
    strb    r11, [r6, #1]
    .if \pixels == 3
    add     r6, r4
    strb    r12, [r6]
    strb    lr, [r6, #1]
    .endif
    adds    r3, r3, #2
    str     r3, [sp, #12]
    cmp     r3, r5
    bls     \pixels\()4b
    b       8f
.endm

    sub     sp, #80
    ldr     r3, [r0, #4]
    ldrd    r4, r5, [r0, #16]
    ldr     r6, [r0, #64]
    ldr     r7, [r0, #40]
    sub     r8, r7, #1
    and     r8, r8, #3
    add     r8, #1
    mov     r9, r1
    mov     r10, r0
    mov     r11, r2
    ldr     r1, [r0, #12]
    ldr     r2, [r0, #44]
    subs    r2, r2, #1
    bne     12f
    ldrb    r1, [r1]
    str     r1, [sp, #76]
    add     r1, sp, #76
    mov     r3, r2
    mov     r4, r2
    mov     r7, r2
12: str     r1, [sp, #72]
    add     r0, sp, #20
    stm     r0, {r3-r11}

2:  ldrd    r12, r10, [sp, #48]     @ a group of pixels
    ldr     r3, [r12, #68]
    cmp     r3, #2
    blo     9f
    it      ne
    cmpne   r3, #4                  @ two and two leave no pixel alone
    it      eq
    moveq   r10, #2
    sub     r3, r3, r10
    str     r3, [r12, #68]
    str     r10, [sp, #68]
    add     r7, r12, #44
    ldm     r7, {r3-r8}             @ channels, offset, inputs, input step, output, output step
    mla     r0, r10, r6, r5
    str     r0, [r12, #52]
    mla     r0, r10, r8, r7
    str     r0, [r12, #60]
    ldr     r0, [r12]
    ldr     r1, [r12, #8]
    ldr     r2, [sp, #72]
    add     r8, r7, r3
    sub     r8, #2
    stm     sp, {r0-r2, r7, r8}
    pkhbt   lr, r4, r4, lsl #16
    mov     r0, r5
    adds    r1, r0, r6
    adds    r2, r1, r6
    ldr     r3, [r12, #40]
    ldr     r11, [sp, #44]
    subs    r5, r3, #1
    lsrs    r5, r5, #2
    subs    r3, r3, #4
    cmp     r10, #2
    beq     22f
    group   3
22: group   2

7:  ldr     r3, [sp, #12]           @ a multiplier is large or zero
    ldr     r4, [sp, #68]
    push    {r8-r12, lr}
    mov     r8, sp
    add     r9, sp, r4, lsl #3
72: sxtb    r10, r2                 @ a filter: r6 its mantissa, r8 its sums, r3 its output
    mov     r12, r3
73: ldr     r11, [r8], #8
    mov     r5, #0x40000000
    cmp     r10, #0
    ble     74f
    finish  r11, r6, r10, r7, r5, r4, r5, r4
    b       75f
74: finish_large r11, r6, r10, r7, r5, r4
75: ldr     r5, [sp, #(24 + 32)]
    strb    r4, [r12]
    add     r12, r5
    cmp     r8, r9
    blo     73b
    ldr     r5, [sp, #(24 + 36)]
    bne     77f                     @ the sums of the second filter end one further on
    asrs    r2, r2, #8
    mov     r6, r1
    add     r8, sp, #4
    adds    r3, r3, #1
    cmp     r5, #0
    bne     72b
77: add     sp, #24
    ldrd    r3, r5, [sp, #12]
    adds    r3, r3, #2
76: str     r3, [sp, #12]
    cmp     r3, r5
    bhi     8f
    ldr     r4, [sp, #68]
    cmp     r4, #2
    beq     24b
    b       34b

8:  subs    r3, r3, #1
    cmp     r3, r5
    bne     2b
    ldm     sp, {r1, r2, r4}        @ a filter is left, and makes a pair with the one before it
    ldrd    r6, r7, [sp, #20]
    subs    r1, r1, r6
    sub     r2, r2, r7, lsl #2
    subs    r4, r4, r7
    stm     sp, {r1, r2, r4}
    ldr     r1, [sp, #36]
    subs    r0, r0, r1
    b       76b
9:  add     sp, #80

.purgem by_three
.purgem step3
.purgem step2
.purgem widen
.purgem scale
.purgem group
