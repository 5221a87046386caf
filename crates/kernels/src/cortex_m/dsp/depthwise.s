@ r0: Strip. Four channels at a time, and for those every pixel.
@
@ r0 taps    r1 place in the inputs    r2 channel    r3-r6 free    r7 offset, twice
@ r8-r11 sums    r12 end of the taps    lr 2^30
@
@ The frame:
@    0 taps    4 offset, twice    8 entry to the unrolled loop    12 output step    16 input step
@   20 zero point    24 strip    28 bias    32 mantissas    36 shifts    40 channel
@   44 extra shifts, or 0 if one is not positive    48 output    52 its end

.macro tap index
    ldr     r3, [r0, #(8 * \index)]
    ldr     r4, [r0, #(8 * \index + 4)]
    ldr     r3, [r3, r1]
    ldr     r4, [r4, r2]
    sxtab16 r5, r7, r3
    sxtb16  r6, r4
    smlabb  r8, r5, r6, r8
    smlatt  r10, r5, r6, r10
    sxtab16 r5, r7, r3, ror #8
    sxtb16  r6, r4, ror #8
    smlabb  r9, r5, r6, r9
    smlatt  r11, r5, r6, r11
.endm

@ r0 extra shifts    r7 zero point
.macro scale sum, mantissa, last=0
    finish  \sum, \mantissa, r0, r7, r2, r3, lr, \sum
    .if !\last
    lsrs    r0, r0, #8
    .endif
.endm

    sub     sp, #56
    add     r1, r0, #36
    ldm     r1, {r1, r3, r11, r12}  @ taps, their number, channels
    add     r12, r1, r3, lsl #3
    movs    r4, #9
    add     r5, r3, #8
    udiv    r5, r5, r4
    cmp     r5, #0
    it      eq
    moveq   r5, #1
    muls    r5, r4, r5
    subs    r5, r5, r3              @ the taps that the first turn of the loop skips
    sub     r1, r1, r5, lsl #3
    movs    r4, #40
    .p2align 2                      @ or the linker may move `adr` off the word that it counts from
    adr.w   r3, 5f
    mla     r3, r5, r4, r3
    adds    r3, r3, #1
    ldrd    r2, r5, [r0, #52]
    pkhbt   r2, r2, r2, lsl #16
    ldr     r4, [r0, #64]
    ldr     r6, [r0, #20]
    mov     r7, r0
    ldr     r8, [r0]
    ldrd    r9, r10, [r0, #8]
    stm     sp, {r1-r11}
    mov     lr, #0x40000000

2:  ldr     r3, [r10]               @ four channels: r0 strip, r10 shifts, r11 channel
    ldr     r4, [r0, #60]
    ldr     r5, [r0, #64]
    ldr     r6, [r0, #68]
    mvns    r3, r3
    sub     r7, r3, #0x01010101
    tst     r7, #0x80808080
    it      ne
    movne   r3, #0
    add     r4, r11
    mla     r5, r5, r6, r4
    str     r3, [sp, #44]
    str     r5, [sp, #52]
    mov     r1, r11

4:  str     r4, [sp, #48]           @ a pixel
    ldr     r3, [sp, #28]
    ldr     r0, [sp]
    ldr     r7, [sp, #4]
    ldr     r4, [sp, #8]
    ldr     r2, [sp, #40]
    ldr     r8, [r3]
    ldr     r9, [r3, #4]
    ldr     r10, [r3, #8]
    ldr     r11, [r3, #12]
    bx      r4
5:  .irp index, 0, 1, 2, 3, 4, 5, 6, 7, 8
    tap     \index
    .endr
    adds    r0, r0, #72
    cmp     r0, r12
    bne     5b
    ldr     r3, [sp, #32]
    ldr     r0, [sp, #44]
    ldr     r7, [sp, #20]
    ldr     r4, [r3]
    ldr     r5, [r3, #4]
    ldr     r6, [r3, #8]
    cmp     r0, #0
    beq     7f
    scale   r8, r4
    scale   r9, r5
    scale   r10, r6
    ldr     r3, [sp, #32]
    ldr     r4, [sp, #48]
    ldr     r5, [sp, #12]
    ldr     r6, [r3, #12]
    scale   r11, r6, 1
6:  ldr     r6, [sp, #16]
    ldr     r7, [sp, #52]
    strb    r8, [r4]
    strb    r9, [r4, #1]
    strb    r10, [r4, #2]
    strb    r11, [r4, #3]
    add     r1, r6
    add     r4, r5
    cmp     r4, r7
    bne     4b

    add     r7, sp, #24
    ldm     r7!, {r0, r8-r11}
    ldr     r2, [r0, #4]
    ldr     r3, [r0, #16]
    ldr     r4, [r0, #48]
    add     r8, r8, r2, lsl #2
    add     r9, r9, r3, lsl #4
    add     r10, r10, r3, lsl #2
    add     r11, #4
    stmdb   r7, {r8-r11}
    cmp     r11, r4
    bne     2b
    b       8f

7:  ldr     r4, [sp, #36]           @ a multiplier is large or zero: the sums take turns in r8
    ldr     r2, [r3, r0, lsl #2]
    ldrsb   r4, [r4, r0]
    rsbs    r4, r4, #-1
    ble     72f
    finish  r8, r2, r4, r7, r5, r6, lr, r6
    b       73f
72: finish_large r8, r2, r4, r7, r5, r6
73: mov     r8, r9
    mov     r9, r10
    mov     r10, r11
    mov     r11, r6
    adds    r0, r0, #1
    cmp     r0, #4
    bne     7b
    ldr     r4, [sp, #48]
    ldr     r5, [sp, #12]
    b       6b
8:  add     sp, #56

.purgem tap
.purgem scale
