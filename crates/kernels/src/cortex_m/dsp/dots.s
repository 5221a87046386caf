@ r0: Dots. .Lbytes: the size of an input.
@ Four rows share each widened input. Rows left over go alone, and so do columns.
@
@ r0-r3 sums    r4, r5 even and odd inputs    r6, r7 weights    r8 row    r9 stride
@ r10 3 strides    r11 inputs    r12 end of a stretch of inputs    lr offset, twice

.macro widen
    .if .Lbytes == 1
    ldr     r5, [r11], #4
    sxtab16 r4, lr, r5
    sxtab16 r5, lr, r5, ror #8
    .else
    ldr     r6, [r11], #4
    ldr     r5, [r11], #4
    pkhbt   r4, r6, r5, lsl #16
    pkhtb   r5, r5, r6, asr #16
    .endif
.endm

.macro dot sum, address:vararg
    ldr     r7, \address
    sxtb16  r6, r7
    sxtb16  r7, r7, ror #8
    smlad   \sum, r4, r6, \sum
    smlad   \sum, r5, r7, \sum
.endm

.macro four_by_four
    widen
    dot     r1, [r8, r9]
    dot     r2, [r8, r9, lsl #1]
    dot     r3, [r8, r10]
    dot     r0, [r8], #4
.endm

.macro next_input
    .if .Lbytes == 1
    ldrsb   r4, [r11], #1
    sxtah   r4, r4, lr
    .else
    ldrsh   r4, [r11], #2
    .endif
.endm

.macro times sum, address:vararg
    ldrsb   r7, \address
    mla     \sum, r4, r7, \sum
.endm

    ldm     r0, {r4-r9, lr}         @ sums, weights, inputs, rows, depth, stride, offset
    pkhbt   lr, lr, lr, lsl #16
    add     r10, r9, r9, lsl #1
    bic     r11, r8, #7
    add     r11, r6, r11, lsl #(.Lbytes - 1)
    add     r12, r6, r8, lsl #(.Lbytes - 1)
    push    {r4-r7, r11, r12}       @ 0 sums, 4 row, 8 inputs, 12 rows, 16 end of eights, 20 end
    subs    r7, r7, #4
    blo     6f

2:  str     r7, [sp, #12]
    ldm     sp, {r4, r8, r11}
    ldm     r4, {r0-r3}
    ldr     r12, [sp, #16]
    cmp     r11, r12
    beq     32f
3:  four_by_four
    four_by_four
    cmp     r11, r12
    bne     3b
32: ldr     r12, [sp, #20]
    b       42f
4:  next_input
    times   r1, [r8, r9]
    times   r2, [r8, r9, lsl #1]
    times   r3, [r8, r10]
    times   r0, [r8], #1
42: cmp     r11, r12
    bne     4b
    ldm     sp, {r4-r7}
    stm     r4!, {r0-r3}
    add     r5, r5, r9, lsl #2
    stm     sp, {r4, r5}
    subs    r7, r7, #4
    bhs     2b

6:  adds    r3, r7, #4
    beq     9f
    ldm     sp, {r1, r2}
7:  ldr     r0, [r1]
    mov     r8, r2
    ldr     r11, [sp, #8]
    ldrd    r10, r12, [sp, #16]
    b       73f
72: widen
    dot     r0, [r8], #4
73: cmp     r11, r10
    bne     72b
    b       82f
8:  next_input
    times   r0, [r8], #1
82: cmp     r11, r12
    bne     8b
    str     r0, [r1], #4
    add     r2, r9
    subs    r3, r3, #1
    bne     7b
9:  add     sp, #24

.purgem widen
.purgem dot
.purgem four_by_four
.purgem next_input
.purgem times
