# a0: Tile. A group of three pixels, or of the two or one that are left, meets four filters at a time.
#
# a1-a3 pixels    a4-a7 filters    t0-t2 inputs    t3, ra weights    t4 product    t5 offset
# t6 end of a stretch of the first pixel    s0-s11 sums, three for each filter
#
# The frame: 48 channel    52 pixels of this group, less two

.macro times pixels, weight, sum0, sum1, sum2
    mul     t4, t0, \weight
    add     \sum0, \sum0, t4
    .if \pixels > 1
    mul     t4, t1, \weight
    add     \sum1, \sum1, t4
    .endif
    .if \pixels > 2
    mul     t4, t2, \weight
    add     \sum2, \sum2, t4
    .endif
.endm

# One value of each pixel and filter. No load is used by the next instruction.
.macro step pixels, at
    lb      t0, \at(a1)
    .if \pixels > 1
    lb      t1, \at(a2)
    .endif
    .if \pixels > 2
    lb      t2, \at(a3)
    .endif
    lb      t3, \at(a4)
    lb      ra, \at(a5)
    add     t0, t0, t5
    .if \pixels > 1
    add     t1, t1, t5
    .endif
    .if \pixels > 2
    add     t2, t2, t5
    .endif
    times   \pixels, t3, s0, s1, s2
    lb      t3, \at(a6)
    times   \pixels, ra, s3, s4, s5
    lb      ra, \at(a7)
    times   \pixels, t3, s6, s7, s8
    times   \pixels, ra, s9, s10, s11
.endm

# Goes to the end of the stretch, `values` at a time.
.macro stretch pixels, values
    beq     a1, t6, 52f
5:  .irp at, 0, 1, 2, 3, 4, 5, 6, 7
    .if \at < \values
    step    \pixels, \at
    .endif
    .endr
    .irp pointer, a1, a4, a5, a6, a7
    addi    \pointer, \pointer, \values
    .endr
    .if \pixels > 1
    addi    a2, a2, \values
    .endif
    .if \pixels > 2
    addi    a3, a3, \values
    .endif
    bne     a1, t6, 5b
52:
.endm

.macro dots pixels
    stretch \pixels, 8
    lw      t6, 52(a0)
    andi    t6, t6, 7
    add     t6, t6, a1
    stretch \pixels, 1
.endm

# a6 is the group's pixels less two.
.macro filter index, sum0, sum1, sum2
    multiplier \index
    store   \sum0, \index(a1)
    bltz    a6, 63f
    store   \sum1, \index(a2)
    beqz    a6, 63f
    store   \sum2, \index(a3)
63:
.endm

2:  lw      t0, 44(a0)              # a group of pixels
    li      t1, 2
    li      t2, 4
    beq     t0, t2, 22f             # two and two are faster than three and one
    li      t1, 3
    bgeu    t0, t1, 22f
    mv      t1, t0
22: sub     t0, t0, t1
    sw      t0, 44(a0)
    addi    t1, t1, -2
    sw      t1, 52(sp)
    lw      a7, 48(a0)
    li      t2, 0

3:  sw      t2, 48(sp)              # four filters, from channel t2
    find_bias t0, t2
    lw      s0, 0(t0)
    lw      s3, 4(t0)
    lw      s6, 8(t0)
    lw      s9, 12(t0)
    lw      a1, 36(a0)
    lw      t0, 52(a0)
    lw      t1, 40(a0)
    lw      t2, 52(sp)
    lw      t5, 32(a0)
    mv      a4, a7
    add     a5, a4, t0
    add     a6, a5, t0
    add     a7, a6, t0
    andi    t6, t0, -8
    add     t6, t6, a1
    bltz    t2, 41f
    add     a2, a1, t1
    mv      s1, s0
    mv      s4, s3
    mv      s7, s6
    mv      s10, s9
    bnez    t2, 43f
    dots    2
    j       4f
41: dots    1
    j       4f
43: add     a3, a2, t1
    mv      s2, s0
    mv      s5, s3
    mv      s8, s6
    mv      s11, s9
    dots    3

4:  lw      t0, 48(sp)
    lw      a1, 60(a0)
    lw      a3, 64(a0)
    lw      a6, 52(sp)
    add     a1, a1, t0
    add     a2, a1, a3
    add     a3, a3, a2
    find_multipliers t0
    filter  0, 0, 1, 2
    filter  1, 3, 4, 5
    filter  2, 6, 7, 8
    filter  3, 9, 10, 11
    lw      t2, 48(sp)
    lw      t0, 56(a0)
    addi    t2, t2, 4
    bne     t2, t0, 3b

    lw      t0, 44(a0)
    beqz    t0, 9f
    addi    a6, a6, 2
    .irp at, 36, 60                 # the inputs and the output, each followed by its step
    lw      t0, \at(a0)
    lw      t1, \at + 4(a0)
    mul     t1, t1, a6
    add     t0, t0, t1
    sw      t0, \at(a0)
    .endr
    j       2b
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
    detour  \n
    .endr

.purgem times
.purgem step
.purgem stretch
.purgem dots
.purgem filter
