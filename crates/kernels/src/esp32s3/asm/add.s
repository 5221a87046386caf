# Eight sums at a time, for as long as both bounds of each give one output. a2 points to an
# `Addition`. It returns the number of groups that are left.

    .include "routine.inc"

    .set LEFT, 0
    .set RIGHT, 4
    .set OUTPUT, 8
    .set GROUPS, 12
    .set FACTORS, 16
    .set UNIT, 32
    .set MIN, 34
    .set MAX, 35

# One bound of q4 + q5, saturated, with eight bits of fraction. The lanes of q0 are the low parts of
# the four factors, and then their high parts.
.macro bound to, low, high
    ee.zero.qacc
    ee.vsmulas.s16.qacc q4, q0, 0
    ee.vsmulas.s16.qacc q5, q0, 1
    ee.vsmulas.s16.qacc q1, q0, \low
    ee.srcmb.s16.qacc \to, a7, 0
    ee.vsmulas.s16.qacc q4, q0, 4
    ee.vsmulas.s16.qacc q5, q0, 5
    ee.vsmulas.s16.qacc q1, q0, \high
    ee.srcmb.s16.qacc \to, a8, 0
.endm

routine add
    .irp word, 0, 1, 2, 3
    l32i    a8, a2, FACTORS + 4 * \word
    ee.movi.32.q q0, a8, \word
    .endr
    addi    a8, a2, UNIT
    addi    a9, a2, MIN
    addi    a10, a2, MAX
    ee.vldbc.16 q1, a8
    ee.vldbc.8 q2, a9
    ee.vldbc.8 q3, a10
    l32i    a3, a2, LEFT
    l32i    a4, a2, RIGHT
    l32i    a5, a2, OUTPUT
    l32i    a2, a2, GROUPS
    movi    a7, 15
    movi    a8, 8
    ee.zero.q q6
    ee.zero.q q7
    ee.zero.accx
.Lgroup:
    ee.vld.l.64.ip q6, a3, 8
    ee.vld.l.64.ip q7, a4, 8
    ee.zero.q q4
    ee.zero.q q5
    ee.vzip.8 q4, q6                # each value becomes the upper byte of a lane
    ee.vzip.8 q5, q7
    bound   q6, 2, 6
    bound   q7, 3, 7
    ee.vcmp.lt.s8 q4, q6, q7
    ee.vmulas.s8.accx q4, q1        # the unit's lower byte is zero, so fractions do not count
    ee.vunzip.8 q6, q7
    ee.vmax.s8 q7, q7, q2
    ee.vmin.s8 q7, q7, q3
    rur.accx_0 a9
    bnez    a9, 1f
    ee.vst.l.64.ip q7, a5, 8
    addi    a2, a2, -1
    bnez    a2, .Lgroup
1:  retw
