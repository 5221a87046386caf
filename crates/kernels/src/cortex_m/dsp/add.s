@ r0: Addition. .Lbytes: the size of a value.
@ Values are doubled, so that one rounding multiplication keeps the high word.

@ Scales a doubled value into `result`, and adds `base`. The last bit shifted out rounds.
.macro scale result, doubled, mantissa, shift, base
    smmulr  \result, \doubled, \mantissa
    add     \result, \result, \doubled, asr #31
    asrs    \result, \result, \shift
    adc     \result, \result, \base
.endm

.macro operand result, from
    .if .Lbytes == 1
    ldrsb   r7, [\from], #1
    subs    r7, r7, r4
    lsls    r7, r7, #21
    .else
    ldrh    r7, [\from], #2
    lsls    r7, r7, #16
    .endif
    scale   \result, r7, r5, r6, #0
.endm

    add     r8, r0, #16
    add     r9, r0, #28
    add     r10, r0, #40
    ldm     r0, {r0-r3}             @ left, right, output, len
2:  ldm     r8, {r4-r6}             @ zero point, mantissa, shift
    operand r11, r0
    ldm     r9, {r4-r6}
    operand r12, r1
    ldm     r10, {r4-r7}            @ and the sign
    mla     r11, r12, r7, r11
    lsl     r11, r11, #1
    scale   r12, r11, r5, r6, r4
    .if .Lbytes == 1
    ssat    r12, #8, r12
    strb    r12, [r2], #1
    .else
    ssat    r12, #16, r12
    strh    r12, [r2], #2
    .endif
    subs    r3, r3, #1
    bne     2b

.purgem scale
.purgem operand
