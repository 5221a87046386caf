@ r0: Scaling    r1: sums    r2: their number    r3: output
    adds    r0, r0, #8
    ldm     r0, {r4-r7}             @ mantissas, shifts, step, zero point
    mov     r12, #0x40000000
2:  ldr     r0, [r1], #4
    ldr     r8, [r4]
    ldrsb   r9, [r5]
    add     r4, r4, r6, lsl #2
    add     r5, r6
    rsbs    r9, r9, #-1
    ble     4f
    finish  r0, r8, r9, r7, r10, r11, r12
3:  strb    r11, [r3], #1
    subs    r2, r2, #1
    bne     2b
    b       5f
4:  finish_large r0, r8, r9, r7, r10, r11
    b       3b
5:
