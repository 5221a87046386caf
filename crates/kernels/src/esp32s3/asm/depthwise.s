# Sixteen channels of a tile of a depthwise layer: first their sums, and then their outputs.

    .include "routine.inc"
    .include "outputs.inc"

# a2 points to `Windows`.
    .set TILE, 0
    .set FILTERS, 4
    .set RECORDS, 8
    .set HEIGHT, 12
    .set WIDTH, 16
    .set TAP_STEP, 20
    .set TAP_GAP, 24
    .set ROWS, 28
    .set COLUMNS, 32
    .set PIXEL_STEP, 36
    .set PIXEL_GAP, 40
    .set ZERO_POINT, 44
    .set ONE, 45

routine accumulate
    l32i    a3, a2, TILE
    l32i    a4, a2, RECORDS
    l32i    a5, a2, FILTERS
    l32i    a6, a2, WIDTH
    l32i    a11, a2, HEIGHT
    ee.zero.q q2
    mull    a11, a11, a6

    # The first record is the sum of the weights' magnitudes.
    ee.zero.qacc
    mov     a12, a5
    addi    a13, a2, ONE
    ee.vldbc.8 q3, a13
    loop    a11, 1f
    ee.vld.128.ip q1, a12, 16
    ee.vcmp.lt.s8 q0, q1, q2
    ee.orq  q0, q0, q3              # each weight's sign
    ee.vmulas.s8.qacc q0, q1
1:  store_record a4

    # The second is the sum of a window that holds only the zero point.
    ee.zero.qacc
    mov     a12, a5
    addi    a13, a2, ZERO_POINT
    ee.vldbc.8 q0, a13
    loop    a11, 1f
    ee.vld.128.ip q1, a12, 16
    ee.vmulas.s8.qacc q0, q1
1:  store_record a4

    l32i    a7, a2, TAP_STEP
    l32i    a8, a2, TAP_GAP
    l32i    a9, a2, ROWS
    l32i    a14, a2, PIXEL_STEP
    movi    a15, 16
.Lrow:
    l32i    a10, a2, COLUMNS
.Lpixel:
    mov     a12, a5
    ee.vld.128.ip q1, a12, 16
    l32i    a11, a2, HEIGHT
    mov     a13, a3
    ee.zero.qacc
.Ltaps:
    loop    a6, 1f
    ee.vld.128.xp q0, a13, a7
    ee.vmulas.s8.qacc.ld.xp q1, a12, a15, q0, q1
1:  add     a13, a13, a8
    addi    a11, a11, -1
    bnez    a11, .Ltaps
    store_record a4
    add     a3, a3, a14
    addi    a10, a10, -1
    bnez    a10, .Lpixel
    l32i    a10, a2, PIXEL_GAP
    addi    a9, a9, -1
    add     a3, a3, a10
    bnez    a9, .Lrow
    retw

# Reads one lane of the record at a10 into a8, and moves on. SAR takes the lane to the top of a word.
.macro next_lane
    l32i    a8, a10, 0
    l32i    a9, a10, 4
    addi    a10, a10, 64
    src     a8, a9, a8
    srai    a8, a8, 12
.endm

# a2 points to `Lanes`.
    .set SUMS, 52

routine finish
.Lchannel:
    start_channel
    # SAR is taken, so the last shift is a multiplication.
    movi    a8, 31
    sub     a8, a8, a13
    ssl     a8
    movi    a14, 1
    sll     a14, a14

    # The word that ends with this lane starts at bit 256 * half + 20 * place - 12.
    l32i    a8, a2, CHANNEL
    l32i    a10, a2, SUMS
    extui   a9, a8, 3, 1
    extui   a8, a8, 0, 3
    slli    a9, a9, 8
    addx4   a8, a8, a8
    addx4   a8, a8, a9
    addi    a8, a8, -12
    ssr     a8
    srai    a8, a8, 5
    addx4   a10, a8, a10

    # With magnitudes that add up to 4,096, a sum may have saturated.
    next_lane
    srai    a8, a8, 12
    beqz    a8, 1f
    retw
1:  next_lane
    l32i    a13, a2, PIXELS
    fold_bias
    loop    a13, 1f
    next_lane
    multiply
    mulsh   a8, a8, a14
    add     a11, a11, a12
    clamp_and_store
1:  next_channel .Lchannel
