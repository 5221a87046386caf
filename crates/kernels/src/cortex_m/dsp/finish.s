@ Both macros give sum * multiplier + zero point, rounded twice and saturated to 8 bits.
@ `extra` is -1 - shift: how far the high word of the product must still move to the right.

@ For extra > 0. The first rounding adds a half, 2^30. The second moves halves away from zero, so
@ a negative sum takes a whole one back; the last bit shifted out then rounds. `half` holds 2^30.
.macro finish sum, mantissa, extra, zero, low, high, half, result
    asr     \high, \sum, #31
    eor     \low, \half, \high, lsl #31
    smlal   \low, \high, \sum, \mantissa
    asrs    \high, \high, \extra
    adcs    \high, \high, \zero
    ssat    \result, #8, \high
.endm

@ For extra <= 0: multipliers of a quarter or more, and zero. The result is `high`.
.macro finish_large sum, mantissa, extra, zero, low, high
    mvns    \low, \extra
    it      pl
    lslpl   \sum, \sum, \low
    smull   \low, \high, \sum, \mantissa
    lsls    \low, \low, #1
    adc     \high, \high, \high
    add     \high, \high, \low, lsr #31
    cmp     \extra, #0
    ittt    eq
    addeq   \high, \high, \high, asr #31
    addeq   \high, \high, #1
    asreq   \high, \high, #1
    qadd    \high, \high, \zero
    ssat    \high, #8, \high
.endm
