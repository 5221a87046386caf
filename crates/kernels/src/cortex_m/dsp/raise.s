@ r0: Lines. .Lbytes: the size of a value.
@ Each line is walked from its end, by words and then by values.
    ldm     r0, {r0-r5}             @ from, to, len, count, from_step, to_step
2:  subs    r7, r2, #4
    blo     4f
3:  ldr     r6, [r0, r7]
    ldr     r8, [r1, r7]
    .if .Lbytes == 1
    ssub8   r9, r6, r8
    .else
    ssub16  r9, r6, r8
    .endif
    sel     r6, r6, r8
    str     r6, [r1, r7]
    subs    r7, r7, #4
    bhs     3b
4:  adds    r7, r7, #(4 - .Lbytes)
    bmi     6f
5:
    .if .Lbytes == 1
    ldrsb   r6, [r0, r7]
    ldrsb   r8, [r1, r7]
    cmp     r6, r8
    it      gt
    strbgt  r6, [r1, r7]
    .else
    ldrsh   r6, [r0, r7]
    ldrsh   r8, [r1, r7]
    cmp     r6, r8
    it      gt
    strhgt  r6, [r1, r7]
    .endif
    subs    r7, r7, #.Lbytes
    bpl     5b
6:  add     r0, r4
    add     r1, r5
    subs    r3, r3, #1
    bne     2b
