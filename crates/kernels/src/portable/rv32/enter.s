# What both routines start with. a0 points at operands that start with a Scaling.
# The frame: 0-44 s0-s11    48-60 free

# Points `bias` at that of a channel, and borrows t1.
.macro find_bias bias, channel
    lw      t1, 4(a0)
    lw      \bias, 0(a0)
    and     t1, t1, \channel
    slli    t1, t1, 2
    add     \bias, \bias, t1
.endm

# Points a4 at the mantissa of a channel and a5 at its shift. t4 base    t5 min    t6 max
.macro find_multipliers channel
    lw      t1, 16(a0)
    lw      a4, 8(a0)
    lw      a5, 12(a0)
    lw      t4, 20(a0)
    lw      t5, 24(a0)
    lw      t6, 28(a0)
    and     t1, t1, \channel
    add     a5, a5, t1
    slli    t1, t1, 2
    add     a4, a4, t1
.endm

# t2 mantissa    t3 how far the upper word of a product moves to the right before it is rounded
.macro multiplier index
    lb      t3, \index(a5)
    lw      t2, 4 * \index(a4)
    not     t3, t3
    addi    t3, t3, -1
.endm

# Rescales the sum in register s`n`, and stores it. It borrows t0 and t1.
# The first rounding adds a quarter to the upper word. The second moves halves away from zero, so a
# negative product takes a quarter away instead.
.macro store n, address
    bltz    t3, 70\n\()f
    mul     t0, s\n, t2
    mulh    t1, s\n, t2
    srli    t0, t0, 30
    srai    s\n, t1, 31
    ori     s\n, s\n, 1
    add     t0, t0, s\n
    srai    t0, t0, 2
    add     t0, t0, t1
    sra     t0, t0, t3
    add     t0, t0, t4
    srai    t0, t0, 1
60\n:
    bge     t0, t5, 61f
    mv      t0, t5
61: ble     t0, t6, 62f
    mv      t0, t6
62: sb      t0, \address
.endm

# Where `store` goes for multipliers of a quarter or more, and zero.
.macro detour n
70\n:
    mv      t0, s\n
    jal     8f
    j       60\n\()b
.endm

    addi    sp, sp, -64
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
    sw      s\n, 4 * \n(sp)
    .endr
