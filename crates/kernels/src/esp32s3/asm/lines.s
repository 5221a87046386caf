# Copying, comparing and adding up lines of bytes.

    .include "routine.inc"

# `Lines`:
    .set FROM, 0
    .set TO, 4
    .set LEN, 8
    .set COUNT, 12
    .set FROM_STEP, 16
    .set TO_STEP, 20
    .set SHEETS, 24
    .set FROM_SHEET, 28
    .set TO_SHEET, 32

# The three loops of a copy, if its pieces have `bytes`.
.macro copy_pieces bytes
    bnei    a15, \bytes, .Lnarrower\@
.Lsheet\@:
    mov     a2, a5
.Lrun\@:
    loop    a6, .Lend\@
    .if \bytes == 16
    ee.vld.128.xp q0, a3, a7
    ee.vst.128.xp q0, a4, a8
    .elseif \bytes == 8
    ee.vld.l.64.xp q0, a3, a7
    ee.vst.l.64.ip q0, a4, 0
    add     a4, a4, a8
    .elseif \bytes == 4
    copy_piece l32i, s32i
    .elseif \bytes == 2
    copy_piece l16ui, s16i
    .else
    copy_piece l8ui, s8i
    .endif
.Lend\@:
    add     a3, a3, a9
    add     a4, a4, a10
    addi    a2, a2, -1
    bnez    a2, .Lrun\@
    add     a3, a3, a12
    add     a4, a4, a13
    addi    a11, a11, -1
    bnez    a11, .Lsheet\@
    retw
.Lnarrower\@:
.endm

.macro copy_piece load, store
    \load   a14, a3, 0
    add     a3, a3, a7
    \store  a14, a4, 0
    add     a4, a4, a8
.endm

# Takes from `step` what `count` steps of `inner` have already moved.
.macro less_run step, count, inner
    mull    a14, \count, \inner
    sub     \step, \step, a14
.endm

# a2 points to `Lines`. It copies in the widest pieces to which every address is aligned.
routine copy
    l32i    a3, a2, FROM
    l32i    a4, a2, TO
    l32i    a5, a2, LEN
    l32i    a6, a2, COUNT
    l32i    a7, a2, FROM_STEP
    l32i    a8, a2, TO_STEP
    l32i    a11, a2, SHEETS
    l32i    a12, a2, FROM_SHEET
    l32i    a13, a2, TO_SHEET
    movi    a15, 16
    .irp value, a3, a4, a5, a7, a8, a12, a13
    or      a15, a15, \value
    .endr
    neg     a14, a15
    and     a15, a15, a14
    quou    a5, a5, a15

    # The inner loop runs down the lines or along them, whichever is longer.
    mov     a9, a15
    mov     a10, a15
    bgeu    a6, a5, 1f
    mov     a9, a7
    mov     a10, a8
    mov     a7, a15
    mov     a8, a15
    mov     a14, a5
    mov     a5, a6
    mov     a6, a14
1:  less_run a12, a5, a9
    less_run a13, a5, a10
    less_run a9, a6, a7
    less_run a10, a6, a8
    copy_pieces 16
    copy_pieces 8
    copy_pieces 4
    copy_pieces 2
    copy_pieces 1

# a2 points to `Lines` of whole vectors.
routine raise
    l32i    a3, a2, FROM
    l32i    a4, a2, TO
    l32i    a5, a2, LEN
    l32i    a6, a2, COUNT
    l32i    a7, a2, FROM_STEP
    l32i    a8, a2, TO_STEP
    srli    a5, a5, 4
.Lline:
    mov     a9, a3
    mov     a10, a4
    loop    a5, 1f
    ee.vld.128.ip q0, a9, 16
    ee.vld.128.ip q1, a10, 0
    ee.vmax.s8 q0, q0, q1
    ee.vst.128.ip q0, a10, 16
1:  add     a3, a3, a7
    add     a4, a4, a8
    addi    a6, a6, -1
    bnez    a6, .Lline
    retw

# Sets a3 vectors at a2 to the byte at a4.
routine fill
    ee.vldbc.8 q0, a4
    loopnez a3, 1f
    ee.vst.128.ip q0, a2, 16
1:  retw

# Adds up a4 vectors that lie a3 bytes apart from a2 on, and stores the `Record` at a5.
routine total
    movi    a6, 1
    s8i     a6, a5, 0
    mov     a6, a5
    ee.vldbc.8 q1, a6
    ee.zero.qacc
    loop    a4, 1f
    ee.vld.128.xp q0, a2, a3
    ee.vmulas.s8.qacc q0, q1
1:  store_record a5
    retw

# Replaces each of a4 groups of four bytes at a3 with their entries in the table at a2.
routine look_up
    loopnez a4, 1f
    l8ui    a8, a3, 0
    l8ui    a9, a3, 1
    l8ui    a10, a3, 2
    l8ui    a11, a3, 3
    .irp value, a8, a9, a10, a11
    add     \value, \value, a2
    l8ui    \value, \value, 0
    .endr
    s8i     a8, a3, 0
    s8i     a9, a3, 1
    s8i     a10, a3, 2
    s8i     a11, a3, 3
    addi    a3, a3, 4
1:  retw
