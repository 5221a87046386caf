@ r0: Dots. .Lbytes: the size of an input.
@ Four rows share each widened input. Rows left over go alone, and so do up to three columns.
@
@ r0 row    r1 stride    r2 3 strides    r3 inputs    r4, r5 even and odd inputs
@ r6, r7 weights    r12 free    r8-r11 sums    lr offset, twice
@
@ The frame: 0 sums    4 row    8 inputs    12 rows    16 end of the fours    20 end    24 entry

@ Ends a run of loads.
.macro widen
    .if .Lbytes == 1
    ldr     r5, [r3], #4
    sxtab16 r4, lr, r5
    sxtab16 r5, lr, r5, ror #8
    .else
    ldr     r5, [r3, #4]
    ldr     r12, [r3], #8
    pkhbt   r4, r12, r5, lsl #16
    pkhtb   r5, r5, r12, asr #16
    .endif
.endm

.macro dot sum, weights
    sxtb16  r12, \weights
    sxtb16  \weights, \weights, ror #8
    smlad   \sum, r4, r12, \sum
    smlad   \sum, r5, \weights, \sum
.endm

.macro four_by_four last
    ldr     r6, [r0, r1]
    ldr     r7, [r0, r1, lsl #1]
    widen
    dot     r9, r6
    dot     r10, r7
    .if \last
    ldr     r12, [sp, #16]
    .endif
    ldr     r6, [r0, r2]
    ldr     r7, [r0], #4
    .if \last
    cmp     r3, r12
    .endif
    dot     r11, r6
    dot     r8, r7
.endm

.macro next_input
    .if .Lbytes == 1
    ldrsb   r4, [r3], #1
    sxtah   r4, r4, lr
    .else
    ldrsh   r4, [r3], #2
    .endif
.endm

    ldm     r0, {r4-r9, lr}         @ sums, weights, inputs, rows, depth, stride, offset
    pkhbt   lr, lr, lr, lsl #16
    mov     r1, r9
    add     r2, r1, r1, lsl #1
    bic     r10, r8, #3
    add     r10, r6, r10, lsl #(.Lbytes - 1)
    add     r11, r6, r8, lsl #(.Lbytes - 1)
    .p2align 2                      @ or the linker may move `adr` off the word that it counts from
    adr.w   r12, 3f
    adr.w   r0, 31f
    adr.w   r9, 32f
    sub     r0, r0, r12
    lsrs    r3, r8, #2
    negs    r3, r3
    it      eq
    moveq   r12, r9
    and     r3, r3, #3              @ the steps that the first turn of the loop skips
    mla     r12, r3, r0, r12
    add     r12, #1
    push    {r4-r7, r10-r12}
    subs    r7, r7, #4
    blo     6f

2:  str     r7, [sp, #12]           @ four rows: r4 their sums, r5 the first
    mov     r0, r5
    ldr     r3, [sp, #8]
    ldr     r6, [sp, #24]
    ldm     r4, {r8-r11}
    bx      r6
3:  four_by_four 0
31: four_by_four 0
    four_by_four 0
    four_by_four 1
    bne     3b
32: ldr     r12, [sp, #20]
    b       42f
4:  ldrsb   r5, [r0, r1]
    ldrsb   r6, [r0, r1, lsl #1]
    ldrsb   r7, [r0, r2]
    next_input
    mla     r9, r4, r5, r9
    mla     r10, r4, r6, r10
    mla     r11, r4, r7, r11
    ldrsb   r5, [r0], #1
    mla     r8, r4, r5, r8
42: cmp     r3, r12
    bne     4b
    ldm     sp, {r4-r7}
    stm     r4!, {r8-r11}
    add     r5, r5, r1, lsl #2
    stm     sp, {r4, r5}
    subs    r7, r7, #4
    bhs     2b

6:  adds    r2, r7, #4
    beq     9f
    ldm     sp, {r9, r10}
7:  ldr     r8, [r9]                @ one row
    mov     r0, r10
    ldr     r3, [sp, #8]
    ldrd    r7, r11, [sp, #16]
    b       73f
72: ldr     r6, [r0], #4
    widen
    dot     r8, r6
73: cmp     r3, r7
    bne     72b
    b       82f
8:  ldrsb   r5, [r0], #1
    next_input
    mla     r8, r4, r5, r8
82: cmp     r3, r11
    bne     8b
    str     r8, [r9], #4
    add     r10, r1
    subs    r2, r2, #1
    bne     7b
9:  add     sp, #28

.purgem widen
.purgem dot
.purgem four_by_four
.purgem next_input
