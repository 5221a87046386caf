@ r0: Strip. Four channels at a time, and for those every pixel.
@
@ r0-r3 sums    r4-r7 values    r8 taps    r9 place in the inputs    r10 channel
@ r11 offset, twice    r12 end of the taps    lr 2^30
@
@ The frame:
@    0 bias    4 taps    8 offset, twice    12 end of the taps    16 entry to the unrolled loop
@   20 mantissas    24 shifts    28 zero point    32 output    36 pixels left    40 output step
@   44 input step    48 strip    52 channel

.macro tap
    ldrd    r4, r5, [r8], #8
    ldr.w   r4, [r4, r9]
    ldr.w   r5, [r5, r10]
    sxtab16 r6, r11, r4
    sxtb16  r7, r5
    smlabb  r0, r6, r7, r0
    smlatt  r2, r6, r7, r2
    sxtab16 r6, r11, r4, ror #8
    sxtb16  r7, r5, ror #8
    smlabb  r1, r6, r7, r1
    smlatt  r3, r6, r7, r3
.endm

@ r4 mantissas, r5 shifts, r6 zero point, r7 output. It borrows r10.
.macro store sum, channel
    ldr     r8, [r4, #(4 * \channel)]
    ldrsb   r10, [r5, #\channel]
    rsbs    r10, r10, #-1
    ble     7\channel\()f
    finish  \sum, r8, r10, r6, r11, r12, lr
6\channel\():
    strb    r12, [r7, #\channel]
.endm

.macro large sum, channel
7\channel\():
    finish_large \sum, r8, r10, r6, r11, r12
    b       6\channel\()b
.endm

    sub     sp, #56
    add     r1, r0, #36
    ldm     r1, {r2, r3, r10, r11, r12, lr} @ taps, their number, channels, offset, input step
    ldr     r1, [r0]
    movs    r4, #3
    udiv    r5, r3, r4
    mls     r4, r5, r4, r3
    movs    r5, #44
    .p2align 2                      @ or the linker may move `adr` off the word that it counts from
    adr.w   r6, 52f
    mls     r6, r4, r5, r6
    orr     r6, r6, #1
    add     r5, r2, r3, lsl #3
    pkhbt   r3, r12, r12, lsl #16
    ldrd    r7, r8, [r0, #8]
    ldr     r9, [r0, #20]
    stm     sp, {r1-r3, r5-r9}
    ldr     r1, [r0, #64]
    strd    r1, lr, [sp, #40]
    mov     lr, #0x40000000

2:  strd    r0, r10, [sp, #48]      @ four channels
    ldr     r1, [r0, #60]
    add     r1, r10
    ldr     r2, [r0, #68]
    strd    r1, r2, [sp, #32]
    mov     r9, r10

4:  ldm     sp, {r4, r8, r11, r12}  @ a pixel
    ldr     r0, [r4]
    ldr     r1, [r4, #4]
    ldr     r2, [r4, #8]
    ldr     r3, [r4, #12]
    ldr     pc, [sp, #16]
5:  .rept 3
    tap
    .endr
52: cmp     r8, r12
    bne     5b
    add     r4, sp, #20
    ldm     r4, {r4-r7}
    store   r0, 0
    store   r1, 1
    store   r2, 2
    store   r3, 3
    add     r0, sp, #36
    ldm     r0, {r1-r4, r10}
    add     r7, r2
    add     r9, r3
    subs    r1, r1, #1
    strd    r7, r1, [sp, #32]
    bne     4b

    mov     r0, r4
    ldr     r1, [sp]
    ldr     r2, [r0, #4]
    add     r1, r1, r2, lsl #2
    str     r1, [sp]
    ldrd    r4, r5, [sp, #20]
    ldr     r2, [r0, #16]
    add     r4, r4, r2, lsl #4
    add     r5, r5, r2, lsl #2
    strd    r4, r5, [sp, #20]
    add     r10, r10, #4
    ldr     r1, [r0, #48]
    cmp     r10, r1
    bne     2b
    b       8f
    large   r0, 0
    large   r1, 1
    large   r2, 2
    large   r3, 3
8:  add     sp, #56

.purgem tap
.purgem store
.purgem large
