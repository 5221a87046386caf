@ r0: Lines. Four sums stay in a vector while the lines pass.
    ldm         r0, {r0-r4}         @ from, sums, len, count, from_step
2:  vctp.32     r2
    vpst
    vldrwt.u32  q0, [r1]
    mov         r5, r0
    dls         lr, r3
3:  vpst
    vldrbt.s32  q1, [r5]
    add         r5, r4
    vadd.i32    q0, q0, q1
    le          lr, 3b
    vpst
    vstrwt.32   q0, [r1], #16
    adds        r0, r0, #4
    subs        r2, r2, #4
    bgt         2b
