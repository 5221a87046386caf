@ Parts the shifts in `right` into those to the left and those to the right.
.macro split left, right
    vmov.i32    \left, #0
    vmax.s32    \left, \left, \right
    vsub.i32    \right, \right, \left
.endm

@ Turns the sums in q0 into outputs, and borrows q1. The short form rounds negative halves the wrong
@ way, and so serves layers that clamp them all. `zero` is a vector or a core register.
.macro finish short, mantissa, left, right, zero, min, max
    .if !\short
    vshl.s32    q0, q0, \left
    .endif
    vqrdmulh.s32 q0, q0, \mantissa
    .if !\short
    vand        q1, q0, \right
    vshr.s32    q1, q1, #31
    vqadd.s32   q0, q0, q1
    .endif
    vrshl.s32   q0, q0, \right
    vqadd.s32   q0, q0, \zero
    vmax.s32    q0, q0, \min
    vmin.s32    q0, q0, \max
.endm
