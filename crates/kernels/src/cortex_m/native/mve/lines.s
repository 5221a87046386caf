@ r0: Lines. .Lraises: whether a target keeps its value where that is greater.
    ldm         r0, {r0-r5}         @ from, to, len, count, from_step, to_step
    .if !.Lraises
    cmp         r2, #16
    bhi         3f
    vctp.8      r2
    dls         lr, r3
2:  vpstt
    vldrbt.8    q0, [r0]
    vstrbt.8    q0, [r1]
    add         r0, r4
    add         r1, r5
    le          lr, 2b
    b           6f
    .endif
3:  add         r6, r2, #15
    bic         r6, r6, #15
    subs        r4, r4, r6
    subs        r5, r5, r6
4:  dlstp.8     lr, r2
5:  vldrb.8     q0, [r0], #16
    .if .Lraises
    vldrb.8     q1, [r1]
    vmax.s8     q0, q0, q1
    .endif
    vstrb.8     q0, [r1], #16
    letp        lr, 5b
    add         r0, r4
    add         r1, r5
    subs        r3, r3, #1
    bne         4b
6:
