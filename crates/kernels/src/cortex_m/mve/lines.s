@ r0: Lines. .Lraises: 0 to copy, or the size of the values, to keep a target that is greater.
    ldm         r0, {r2-r10}        @ from, to, len, count, their steps, sheets, their steps
    .if !.Lraises
    cmp         r4, #16
    bhi         3f
    vctp.8      r4
12: mov         r0, r2
    mov         r1, r3
    dls         lr, r5
2:  vpstt
    vldrbt.8    q0, [r0]
    vstrbt.8    q0, [r1]
    add         r0, r6
    add         r1, r7
    le          lr, 2b
    add         r2, r9
    add         r3, r10
    subs        r8, r8, #1
    bne         12b
    b           6f
    .endif
3:  add         r0, r4, #15
    bic         r0, r0, #15
    subs        r6, r6, r0
    subs        r7, r7, r0
32: mov         r0, r2
    mov         r1, r3
    mov         r11, r5
4:  dlstp.8     lr, r4
5:  vldrb.8     q0, [r0], #16
    .if .Lraises
    vldrb.8     q1, [r1]
    .endif
    .if .Lraises == 1
    vmax.s8     q0, q0, q1
    .elseif .Lraises == 2
    vmax.s16    q0, q0, q1
    .endif
    vstrb.8     q0, [r1], #16
    letp        lr, 5b
    add         r0, r6
    add         r1, r7
    subs        r11, r11, #1
    bne         4b
    add         r2, r9
    add         r3, r10
    subs        r8, r8, #1
    bne         32b
6:
