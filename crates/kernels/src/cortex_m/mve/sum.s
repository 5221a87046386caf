@ r0: Lines. .Lbytes: the size of a value.
@ Four sums stay in a vector while the lines pass.
    ldm         r0, {r0-r4}         @ from, sums, len, count, from_step
    .if .Lbytes == 2
    movw        r6, #0x100
    movt        r6, #1
    .endif
2:  vctp.32     r2
    vpst
    vldrwt.u32  q0, [r1]
    mov         r5, r0
    dls         lr, r3
3:  vpst
    .if .Lbytes == 1
    vldrbt.s32  q1, [r5]
    .else
    vldrbt.u16  q1, [r5]
    vmul.i32    q1, q1, r6          @ joins the two bytes of a value in the upper half
    vshr.s32    q1, q1, #16
    .endif
    add         r5, r4
    vadd.i32    q0, q0, q1
    le          lr, 3b
    vpst
    vstrwt.32   q0, [r1], #16
    adds        r0, r0, #(4 * .Lbytes)
    subs        r2, r2, #4
    bgt         2b
