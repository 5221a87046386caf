# Aligned inputs times rows of weights that lie anywhere. a2 points to `Dots`.

    .include "routine.inc"

    .set SUMS, 0
    .set ROWS, 4
    .set STRIDE, 8
    .set COUNT, 12
    .set INPUTS, 16
    .set VECTORS, 20
    .set HALVES, 24

routine dots
    l32i    a3, a2, SUMS
    l32i    a4, a2, ROWS
    l32i    a5, a2, STRIDE
    l32i    a6, a2, COUNT
    l32i    a7, a2, VECTORS
    addi    a8, a2, HALVES
    addi    a9, a2, HALVES + 1
    ee.vldbc.8 q4, a8
    ee.vldbc.8 q5, a9
.Lrow:
    mov     a8, a4
    l32i    a9, a2, INPUTS
    ee.ld.128.usar.ip q0, a8, 16
    ee.zero.accx
    loop    a7, 1f
    ee.vld.128.ip q1, a8, 16
    ee.src.q.qup q2, q0, q1
    ee.vmulas.s8.accx.ld.ip q3, a9, 16, q2, q4
    ee.vmulas.s8.accx q2, q5
    ee.vmulas.s8.accx q2, q3
1:  l32i    a9, a3, 0
    add     a4, a4, a5
    addi    a6, a6, -1
    rur.accx_0 a8
    add     a8, a8, a9
    s32i    a8, a3, 0
    addi    a3, a3, 4
    bnez    a6, .Lrow
    retw
