@ r0: Lines. .Lbytes: the size of a value.
@ Four sums stay in registers while the lines pass.
    ldm     r0, {r0-r4}             @ from, sums, len, count, from_step
    mla     r3, r3, r4, r0          @ just past the last line
    subs    r2, r2, #4
    blo     4f
2:  ldm     r1, {r8-r11}
    mov     r5, r0
3:  ldr     r6, [r5]
    .if .Lbytes == 1
    sxtab   r8, r8, r6
    sxtab   r9, r9, r6, ror #8
    sxtab   r10, r10, r6, ror #16
    add     r11, r11, r6, asr #24
    .else
    ldr     r7, [r5, #4]
    sxtah   r8, r8, r6
    add     r9, r9, r6, asr #16
    sxtah   r10, r10, r7
    add     r11, r11, r7, asr #16
    .endif
    add     r5, r4
    cmp     r5, r3
    bne     3b
    stm     r1!, {r8-r11}
    adds    r0, r0, #(4 * .Lbytes)
    adds    r3, r3, #(4 * .Lbytes)
    subs    r2, r2, #4
    bhs     2b
4:  adds    r2, r2, #4
    beq     7f
5:  ldr     r8, [r1]
    mov     r5, r0
6:
    .if .Lbytes == 1
    ldrsb   r6, [r5]
    .else
    ldrsh   r6, [r5]
    .endif
    add     r5, r4
    add     r8, r6
    cmp     r5, r3
    bne     6b
    str     r8, [r1], #4
    adds    r0, r0, #.Lbytes
    adds    r3, r3, #.Lbytes
    subs    r2, r2, #1
    bne     5b
7:
