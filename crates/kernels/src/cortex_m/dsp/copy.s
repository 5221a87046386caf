@ r0: Lines. The last word of a line overlaps the one before it.
    mov     lr, r0
    ldm     r0, {r0-r5, r11}        @ from, to, len, count, from_step, to_step, sheets
12: cmp     r2, #4
    blo     7f
    sub     r12, r2, #4
2:  ldr     r6, [r0, r12]
    str     r6, [r1, r12]
    sub     r7, r2, #1
    bics    r7, r7, #3              @ the bytes of the other words
    lsls    r6, r7, #29             @ bit 3 into C, bit 2 into N
    ittt    mi
    submi   r7, r7, #4
    ldrmi   r6, [r0, r7]
    strmi   r6, [r1, r7]
    cbz     r7, 4f
    mov     r8, r0
    mov     r9, r1
    bcc     3f
    ldr     r6, [r8], #4
    ldr     r10, [r8], #4
    str     r6, [r9], #4
    str     r10, [r9], #4
    subs    r7, r7, #8
    beq     4f
3:  .rept 2
    ldr     r6, [r8], #4
    ldr     r10, [r8], #4
    str     r6, [r9], #4
    str     r10, [r9], #4
    .endr
    subs    r7, r7, #16
    bne     3b
4:  add     r0, r4
    add     r1, r5
    subs    r3, r3, #1
    bne     2b
    b       9f
7:  mov     r7, r2
8:  subs    r7, r7, #1
    ldrb    r6, [r0, r7]
    strb    r6, [r1, r7]
    bne     8b
    add     r0, r4
    add     r1, r5
    subs    r3, r3, #1
    bne     7b
9:  subs    r11, r11, #1
    beq     92f
    ldr     r3, [lr, #12]
    ldrd    r6, r7, [lr, #28]
    mls     r0, r3, r4, r0
    mls     r1, r3, r5, r1
    add     r0, r6
    add     r1, r7
    b       12b
92:
