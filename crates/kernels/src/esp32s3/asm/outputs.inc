# Turning sums into outputs, one channel at a time, with the channel's constants in registers.
#
# TFLM rounds twice: x * mantissa / 2^31 upward, and then that / 2^shift away from zero. If 4x fits
# a word, one multiplication and one shift give the same:
#
#     (mulsh(4x, mantissa) + 1 + 2^shift - 2 * (x < 0)) >> (shift + 1)
#
# a2 points to `Outputs`:
    .set BIAS, 0
    .set BIAS_STEP, 4
    .set MANTISSAS, 8
    .set SHIFTS, 12
    .set STEP, 16
    .set BASE, 20
    .set MIN, 24
    .set MAX, 28
    .set CHANNEL, 32
    .set END, 36
    .set OUTPUT, 40
    .set OUTPUT_STEP, 44
    .set PIXELS, 48

# Loads the word at a9, which may lie anywhere in a model. It changes a10.
.macro load_word to
    extui   a10, a9, 0, 2
    beqz    a10, .Laligned\@
    l8ui    \to, a9, 3
    .irp byte, 2, 1, 0
    l8ui    a10, a9, \byte
    slli    \to, \to, 8
    or      \to, \to, a10
    .endr
    j       .Lloaded\@
.Laligned\@:
    l32i    \to, a9, 0
.Lloaded\@:
.endm

# Returns from the routine if the channel is not ordinary. Otherwise it sets:
#   a3 the bias    a4 the mantissa    a5 what rounds and adds the zero point    a13 the shift
#   a6, a7 the bounds    a12 the step between outputs    a11 one step before the first
.macro start_channel
    l32i    a11, a2, CHANNEL
    l32i    a8, a2, BIAS_STEP
    l32i    a9, a2, BIAS
    mull    a8, a8, a11
    l32i    a12, a2, STEP
    add     a9, a9, a8
    load_word a3
    mull    a12, a12, a11
    l32i    a8, a2, SHIFTS
    l32i    a9, a2, MANTISSAS
    add     a8, a8, a12
    l8ui    a13, a8, 0
    addx4   a9, a12, a9
    load_word a4
    movi    a8, 256
    sub     a13, a8, a13            # from 1 to 256, of which the first 128 are shifts to the right
    movi    a8, 22
    bltu    a8, a13, .Lleave\@
    bltz    a4, .Lleave\@
    srai    a8, a3, 28
    addi    a8, a8, 1
    bltui   a8, 2, .Lordinary\@
.Lleave\@:
    retw
.Lordinary\@:
    l32i    a5, a2, BASE
    ssl     a13
    sll     a5, a5
    l32i    a8, a2, OUTPUT
    l32i    a12, a2, OUTPUT_STEP
    l32i    a6, a2, MIN
    l32i    a7, a2, MAX
    addi    a5, a5, 1
    add     a11, a11, a8
    sub     a11, a11, a12
.endm

# Takes the input's zero point times the sum of the weights, in a8, off the bias.
.macro fold_bias
    sub     a3, a3, a8
    slli    a3, a3, 2
.endm

# From a sum in a8 to what is still to be shifted. It changes a9.
.macro multiply
    addx4   a8, a8, a3
    mulsh   a9, a8, a4
    srai    a8, a8, 31
    addx2   a8, a8, a5
    add     a8, a8, a9
.endm

.macro clamp_and_store
    max     a8, a8, a6
    min     a8, a8, a7
    s8i     a8, a11, 0
.endm

# Goes on at `start` with the next channel, or returns after the last.
.macro next_channel start
    l32i    a8, a2, CHANNEL
    l32i    a9, a2, END
    addi    a8, a8, 1
    s32i    a8, a2, CHANNEL
    sub     a8, a8, a9
    bnez    a8, \start
    retw
.endm
