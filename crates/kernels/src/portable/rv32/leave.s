# What both routines end with: label 8 is a subroutine, and label 9 the way out.

# t0 = t0 times a large multiplier, plus the zero point. It is exact only near the range of a byte.
8:  sw      a0, 60(sp)
    not     t1, t3
    addi    t1, t1, -1              # the shift to the left, at least -1
    bltz    t1, 81f
    sll     t0, t0, t1
81: mul     a0, t0, t2
    mulh    t0, t0, t2
    srli    a0, a0, 30
    addi    a0, a0, 1
    srli    a0, a0, 1
    slli    t0, t0, 1
    add     t0, t0, a0
    bgez    t1, 82f
    srai    a0, t0, 31
    add     t0, t0, a0
    addi    t0, t0, 1
    srai    t0, t0, 1
82: li      a0, 1024
    ble     t0, a0, 83f
    mv      t0, a0
83: neg     a0, a0
    bge     t0, a0, 84f
    mv      t0, a0
84: srai    a0, t4, 1
    add     t0, t0, a0
    lw      a0, 60(sp)
    ret

9:  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
    lw      s\n, 4 * \n(sp)
    .endr
    addi    sp, sp, 64

.purgem find_bias
.purgem find_multipliers
.purgem multiplier
.purgem store
.purgem detour
