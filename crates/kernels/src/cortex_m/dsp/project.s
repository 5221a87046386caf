@ r0: Tile, whose pixels are whole groups    r1: room to widen a group    .Lpixels: 1, 2 or 4
@
@ A group is widened once, and then meets every filter. For each four values of the depth it holds
@ two words for each pixel: the even values and the odd ones, with the offset added. The first four
@ take only the `lead` values that make the rest a multiple of four, so no load leaves its row.
@
@ The frame:
@    0 bias    4 bias step    8 lead    12 widened    16 its end    20 entry to the unrolled loop
@   24 mantissas    28 shifts    32 output - 1    36 step    40 zero point    44 output step
@   48 end of the weights    52 tile    56 inputs    60 output    64 pixels

.macro each_pixel action, arguments:vararg
    \action r0, \arguments
    .if .Lpixels > 1
    \action r1, \arguments
    .endif
    .if .Lpixels > 2
    \action r2, \arguments
    \action r3, \arguments
    .endif
.endm

.macro widen_pixel from, even, odd, first
    .if \first
    ldr     \odd, [\from]
    add     \from, lr
    .else
    ldr     \odd, [\from], #4
    .endif
    sxtab16 \even, r8, \odd
    sxtab16 \odd, r8, \odd, ror #8
    .if \first
    and     \even, \even, r9
    and     \odd, \odd, r10
    .endif
.endm

.macro widen first
    widen_pixel r0, r4, r5, \first
    .if .Lpixels == 1
    stm     r11!, {r4, r5}
    .else
    widen_pixel r1, r6, r7, \first
    stm     r11!, {r4-r7}
    .endif
    .if .Lpixels == 4
    widen_pixel r2, r4, r5, \first
    widen_pixel r3, r6, r7, \first
    stm     r11!, {r4-r7}
    .endif
.endm

@ Adds four weights, in r9, times each pixel to the sums `a` to `d`, into r0-r3.
.macro multiply a, b, c, d
    sxtb16  r8, r9
    sxtb16  r9, r9, ror #8
    .if .Lpixels == 1
    ldm     r11!, {r4, r5}
    .else
    ldm     r11!, {r4-r7}
    .endif
    smlad   r0, r4, r8, \a
    smlad   r0, r5, r9, r0
    .if .Lpixels > 1
    smlad   r1, r6, r8, \b
    smlad   r1, r7, r9, r1
    .endif
    .if .Lpixels == 4
    ldm     r11!, {r4-r7}
    smlad   r2, r4, r8, \c
    smlad   r2, r5, r9, r2
    smlad   r3, r6, r8, \d
    smlad   r3, r7, r9, r3
    .endif
.endm

.macro store sum, large
    .if \large
    finish_large \sum, r9, r8, r11, r4, r5
    .else
    finish  \sum, r9, r8, r11, r4, r5, r7
    .endif
    .ifc \sum, r0
    strb    r5, [r6]
    .endif
    .ifc \sum, r1
    strb    r5, [r6, r12]
    .endif
    .ifc \sum, r2
    add     r6, r6, r12, lsl #1
    strb    r5, [r6]
    .endif
    .ifc \sum, r3
    strb    r5, [r6, r12]
    .endif
.endm

    sub     sp, #72
    ldr     r2, [r0, #40]           @ depth
    subs    r3, r2, #1
    and     r4, r3, #3
    adds    r4, r4, #1
    lsrs    r3, r3, #2              @ fours after the first
    adds    r5, r3, #1
    movs    r6, #(8 * .Lpixels)
    mla     r5, r5, r6, r1
    and     r3, r3, #3
    movs    r6, #(4 * (4 + 2 * .Lpixels + .Lpixels / 4))
    .p2align 2                      @ or the linker may move `adr` off the word that it counts from
    adr.w   r7, 52f
    mls     r7, r3, r6, r7
    orr     r7, r7, #1
    ldr     r6, [r0, #4]
    strd    r6, r4, [sp, #4]
    strd    r1, r5, [sp, #12]
    str     r7, [sp, #20]
    ldrd    r4, r5, [r0, #16]
    strd    r4, r5, [sp, #36]
    ldr     r4, [r0, #36]
    ldr     r5, [r0, #44]
    mla     r4, r5, r2, r4
    strd    r4, r0, [sp, #48]
    add     r4, r0, #52
    ldm     r4, {r4-r8}             @ inputs, input step, output, output step, pixels
    str     r7, [sp, #44]
    str     r4, [sp, #56]
    strd    r6, r8, [sp, #60]

2:  add     r7, sp, #52             @ a group of pixels
    ldm     r7, {r4-r6}
    ldr     r8, [r4]
    str     r8, [sp]
    ldrd    r8, r9, [r4, #8]
    sub     r10, r6, #1
    add     r11, sp, #24
    stm     r11, {r8-r10}
    ldr     r8, [r4, #48]
    pkhbt   r8, r8, r8, lsl #16
    ldr     r9, [r4, #56]
    ldr     r10, [r4, #64]
    mov     r0, r5
    .if .Lpixels > 1
    add     r1, r0, r9
    .endif
    .if .Lpixels > 2
    add     r2, r1, r9
    add     r3, r2, r9
    .endif
    add     r5, r5, r9, lsl #(.Lpixels / 2)
    add     r6, r6, r10, lsl #(.Lpixels / 2)
    strd    r5, r6, [sp, #56]
    ldr     lr, [sp, #8]
    ldrd    r11, r12, [sp, #12]
    lsl     r9, lr, #3
    mov     r10, #-1
    lsl     r9, r10, r9
    mvn     r10, r9                 @ a mask of the lead's bytes
    sxtb16  r9, r10
    sxtb16  r10, r10, ror #8
    widen   1
    b       32f
3:  widen   0
32: cmp     r11, r12
    bne     3b
    ldr     r10, [sp, #52]
    ldr     r10, [r10, #36]
    add     lr, sp, #24

4:  ldm     sp, {r4-r6, r11, r12}   @ a filter
    ldr     r3, [r4]
    add     r4, r5
    str     r4, [sp]
    ldr     r9, [r10]
    add     r10, r6
    multiply r3, r3, r3, r3
    ldr     pc, [sp, #20]
5:  .rept 4
    ldr     r9, [r10], #4
    multiply r0, r1, r2, r3
    .endr
52: cmp     r11, r12
    bne     5b

    ldm     lr, {r4-r7, r11, r12}
    ldr     r9, [r4]
    ldrsb   r8, [r5]
    add     r4, r4, r7, lsl #2
    add     r5, r7
    adds    r6, r6, #1
    stm     lr, {r4-r6}
    rsbs    r8, r8, #-1
    ble     7f
    mov     r7, #0x40000000
    each_pixel store, 0
6:  ldr     r4, [sp, #48]
    cmp     r10, r4
    bne     4b
    ldr     r4, [sp, #64]
    subs    r4, r4, #.Lpixels
    str     r4, [sp, #64]
    bne     2b
    b       8f
7:  each_pixel store, 1
    b       6b
8:  add     sp, #72

.purgem each_pixel
.purgem widen_pixel
.purgem widen
.purgem multiply
.purgem store
