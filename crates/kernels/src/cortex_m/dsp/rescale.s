@ r0: Scaling    r1: sums    r2: their number    r3: output    r12: the first channel

    ldm     r0, {r0, r4-r8}         @ bias, its step, mantissas, shifts, step, zero point
    mla     r0, r12, r4, r0
    mul     r12, r12, r7
    add     r5, r5, r12, lsl #2
    add     r6, r12
2:  ldr     r10, [r5]
    ldrsb   r11, [r6]
    ldr     lr, [r0]
    ldr     r9, [r1], #4
    add     r9, lr
    rsbs    r11, r11, #-1
    ble     4f
    cbz     r7, 5f
    mov     r12, #0x40000000
    finish  r9, r10, r11, r8, r12, lr, r12, lr
3:  add     r0, r4
    add     r5, r5, r7, lsl #2
    add     r6, r7
    strb    lr, [r3], #1
    subs    r2, r2, #1
    bne     2b
    b       8f
4:  finish_large r9, r10, r11, r8, r12, lr
    b       3b

5:  mov     r5, #0x40000000         @ one small multiplier serves all channels
    b       7f
6:  ldr     lr, [r0]
    ldr     r9, [r1], #4
    add     r9, lr
7:  finish  r9, r10, r11, r8, r6, r7, r5, r7
    add     r0, r4
    strb    r7, [r3], #1
    subs    r2, r2, #1
    bne     6b
8:
