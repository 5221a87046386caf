@ r0: Addition. .Lbytes: the size of a value.
@ Values are doubled, so that one rounding multiplication keeps the high word.
@
@ r0 left    r1 right    r2 output    r3 values left    r4-r6 free
@ r7 the three shifts and the output's zero point, a byte each    r8-r10 mantissas
@ r11, r12 the operands' zero points, raised as their values are    lr sign

@ Scales a doubled value, and adds `base`. The last bit shifted out rounds.
.macro scale value, mantissa, byte, base
    smmulr  r6, \value, \mantissa
    add     \value, r6, \value, asr #31
    .if \byte
    lsrs    r6, r7, #(8 * \byte)
    asrs    \value, \value, r6
    .else
    asrs    \value, \value, r7
    .endif
    adc     \value, \value, \base
.endm

    add     r1, r0, #16
    ldm     r1, {r1-r7, r10-r12}    @ three terms of zero point, mantissa and shift, and the sign
    mov     lr, r12
    mov     r8, r2
    mov     r9, r5
    orr     r3, r3, r7, lsl #24
    orr     r3, r3, r6, lsl #8
    orr     r7, r3, r11, lsl #16
    lsl     r11, r1, #21
    lsl     r12, r4, #21
    ldm     r0, {r0-r3}
2:  .if .Lbytes == 1
    ldrsb   r4, [r0], #1
    ldrsb   r5, [r1], #1
    rsb     r4, r11, r4, lsl #21
    rsb     r5, r12, r5, lsl #21
    .else
    ldrh    r4, [r0], #2
    ldrh    r5, [r1], #2
    lsls    r4, r4, #16
    lsls    r5, r5, #16
    .endif
    scale   r4, r8, 0, #0
    scale   r5, r9, 1, #0
    mla     r4, r5, lr, r4
    lsls    r4, r4, #1
    scale   r4, r10, 2, "r7, asr #24"
    .if .Lbytes == 1
    ssat    r4, #8, r4
    strb    r4, [r2], #1
    .else
    ssat    r4, #16, r4
    strh    r4, [r2], #2
    .endif
    subs    r3, r3, #1
    bne     2b

.purgem scale
