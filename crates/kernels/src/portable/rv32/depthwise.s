# a0: Strip. For each pixel, eight channels at a time.
#
# s0-s7 sums    s8 channel    s9 place of the pixel in a row    s10 output    s11 pixels left
# a1 rows    a2 inputs    a3 weights    a4 end of the row's taps    a5 tap step    a6 outputs
# a7 offset    t2 place of the channel in a row    t3 end of the rows    t4 span    t5 weight gap

# Two channels of a tap. If they `share` their input, it is in t6.
.macro pair share, first, second
    lb      t0, \first(a3)
    lb      t1, \second(a3)
    .if \share
    mul     t0, t0, t6
    mul     t1, t1, t6
    .else
    lb      t6, \first(a2)
    lb      ra, \second(a2)
    add     t6, t6, a7
    add     ra, ra, a7
    mul     t0, t0, t6
    mul     t1, t1, ra
    .endif
    add     s\first, s\first, t0
    add     s\second, s\second, t1
.endm

.macro taps share
4:  lw      a2, 0(a1)
    addi    a1, a1, 4
    add     a2, a2, t2
    add     a4, a2, t4
5:  .if \share
    lb      t6, 0(a2)
    add     a2, a2, a5
    add     t6, t6, a7
    .endif
    pair    \share, 0, 1
    pair    \share, 2, 3
    pair    \share, 4, 5
    pair    \share, 6, 7
    .if !\share
    add     a2, a2, a5
    .endif
    add     a3, a3, a6
    bne     a2, a4, 5b
    add     a3, a3, t5
    bne     a1, t3, 4b
.endm

    lw      s9, 44(a0)
    lw      s10, 80(a0)
    lw      s11, 84(a0)
    lw      a6, 68(a0)
    lw      a7, 32(a0)
2:  li      s8, 0                   # a pixel
3:  find_bias t0, s8                # eight channels
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    lw      s\n, 4 * \n(t0)
    .endr
    lw      a1, 36(a0)
    lw      t3, 40(a0)
    lw      a5, 48(a0)
    lw      t4, 52(a0)
    lw      a3, 60(a0)
    lw      t5, 64(a0)
    lw      t0, 76(a0)
    beq     a1, t3, 6f
    add     a3, a3, s8
    bnez    t0, 42f
    mv      t2, s9
    taps    1
    j       6f
42: add     t2, s9, s8
    taps    0

6:  find_multipliers s8
    add     a1, s10, s8
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    multiplier \n
    store   \n, \n(a1)
    .endr
    lw      t0, 72(a0)
    addi    s8, s8, 8
    bne     s8, t0, 3b
    lw      t0, 56(a0)
    add     s10, s10, a6
    add     s9, s9, t0
    addi    s11, s11, -1
    bnez    s11, 2b
    j       9f
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    detour  \n
    .endr

.purgem pair
.purgem taps
