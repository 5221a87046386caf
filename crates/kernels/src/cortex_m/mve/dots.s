@ r0: Dots. .Lbytes: the size of an input.
@ A stretch of inputs stays in vectors while the rows pass, four at a time and then singly. An offset
@ adds its multiple of the sum of the weights.
@
@ r0, r2, r4, r6 sums    r1 weights    r3 their place    r5 stride    r7 inputs    r8 columns left
@ r9 offset    r10 sum of weights    r11 weights of this stretch    r12 Dots

.set .Lcolumns, 16 / .Lbytes

.macro load vector, base, index, masked=
    .if .Lbytes == 1
    vldrb\masked\().8 \vector, [\base, #(\index * .Lcolumns)]
    .else
    vldrb\masked\().s16 \vector, [\base, #(\index * .Lcolumns)]
    .endif
.endm

.macro times sum, inputs
    .if .Lbytes == 1
    vmladava.s8 \sum, q4, \inputs
    .else
    vmladava.s16 \sum, q4, \inputs
    .endif
.endm

.macro term sum, index, offset
    load        q4, r1, \index
    times       \sum, q\index
    .if \offset && \index == 0
    vaddv.s8    r10, q4
    .elseif \offset
    vaddva.s8   r10, q4
    .endif
.endm

@ One row of a stretch of four vectors, or of one that is masked.
.macro row sum, vectors, offset
    .if \vectors == 4
    term        \sum, 0, \offset
    term        \sum, 1, \offset
    term        \sum, 2, \offset
    term        \sum, 3, \offset
    .else
    vpst
    load        q4, r1, 0, t
    times       \sum, q0
    .if \offset
    vaddv.s8    r10, q4
    .endif
    .endif
    .if \offset
    mla         \sum, r10, r9, \sum
    .endif
    add         r1, r5
.endm

.macro fours vectors, offset
    ldr         r0, [r12, #12]
    lsrs        r0, r0, #2
    wls         lr, r0, 92f
91: ldm.w       r3, {r0, r2, r4, r6}
    row         r0, \vectors, \offset
    row         r2, \vectors, \offset
    row         r4, \vectors, \offset
    row         r6, \vectors, \offset
    stm         r3!, {r0, r2, r4, r6}
    le          lr, 91b
92:
.endm

.macro ones vectors, offset
    ldr         r0, [r12, #12]
    and         r0, r0, #3
    wls         lr, r0, 94f
93: ldr         r0, [r3]
    row         r0, \vectors, \offset
    str         r0, [r3], #4
    le          lr, 93b
94:
.endm

    vpush       {d8, d9}
    mov         r12, r0
    ldrd        r11, r7, [r0, #4]
    ldrd        r8, r5, [r0, #16]
    ldr         r9, [r0, #24]
    b           4f
2:  vldrb.8     q0, [r7], #16
    vldrb.8     q1, [r7], #16
    vldrb.8     q2, [r7], #16
    vldrb.8     q3, [r7], #16
    ldr         r3, [r12]
    mov         r1, r11
    add         r11, r11, #(4 * .Lcolumns)
    .if .Lbytes == 1
    cmp         r9, #0
    beq         3f
    fours       4, 1
    b           32f
    .endif
3:  fours       4, 0
32: ones        4, (2-.Lbytes)
4:  subs        r8, r8, #(4 * .Lcolumns)
    bhs         2b
    adds        r8, r8, #(4 * .Lcolumns)
    beq         6f
5:  .if .Lbytes == 1
    vctp.8      r8
    .else
    vctp.16     r8
    .endif
    vpst
    vldrbt.8    q0, [r7], #16
    ldr         r3, [r12]
    mov         r1, r11
    add         r11, r11, #.Lcolumns
    fours       1, (2-.Lbytes)
    ones        1, (2-.Lbytes)
    subs        r8, r8, #.Lcolumns
    bgt         5b
6:  vpop        {d8, d9}

.purgem load
.purgem times
.purgem term
.purgem row
.purgem fours
.purgem ones
