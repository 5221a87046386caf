# One filter after another meets every patch. a2 points to a `Projection`.
#
# A filter is first shifted into line, from wherever the model has it to the stage. Without a stage it
# is in line already. As much of it as fits then stays in q0 to q5, and the patches stream through q6
# and q7 in turn, so that no multiplication waits for its load.

    .include "routine.inc"
    .include "outputs.inc"

    .set WEIGHTS, 52
    .set STRIDE, 56
    .set VECTORS, 60
    .set STAGE, 64
    .set PATCHES, 68
    .set ZERO_POINT, 72

# Multiplies the vector of a patch that is next in turn, and replaces it while the patch has more.
.macro product filter, index, loads
    .if (\index) % 2 == 0
    product_from q6, \filter, \loads
    .else
    product_from q7, \filter, \loads
    .endif
.endm

.macro product_from patch, filter, loads
    .if \loads
    ee.vmulas.s8.accx.ld.ip \patch, a10, 16, \patch, \filter
    .else
    ee.vmulas.s8.accx \patch, \filter
    .endif
.endm

.macro finish_output
    add     a11, a11, a12
    rur.accx_0 a8
    multiply
    sra     a8, a8
    clamp_and_store
.endm

# Loads one more vector of the filter. If that is its last, it computes every pixel.
.macro short_filter last, vectors
    ee.vld.128.ip \last, a14, 16
    bnei    a15, \vectors, .Llonger\@
    loop    a13, .Ldone\@
    ee.vld.128.ip q6, a10, 16
    .if \vectors > 1
    ee.vld.128.ip q7, a10, 16
    .endif
    ee.zero.accx
    .irp index, 0, 1, 2, 3, 4, 5
    .if \index < \vectors
    product q\index, \index, (\index+2<\vectors)
    .endif
    .endr
    finish_output
.Ldone\@:
    j       .Lnext
.Llonger\@:
.endm

# Computes every pixel with `held` vectors of the filter in registers. The others, at a14, pass
# through q4 and q5: a15 pairs, and one more.
.macro long_filter held
.Lpixel\@:
    mov     a9, a14
    ee.vld.128.ip q6, a10, 16
    ee.vld.128.ip q7, a10, 16
    ee.vld.128.ip q4, a9, 16
    ee.vld.128.ip q5, a9, 16
    ee.zero.accx
    .irp index, 0, 1, 2, 3
    .if \index < \held
    product q\index, \index, 1
    .endif
    .endr
    loop    a15, .Llast\@
    product q4, \held, 1
    ee.vld.128.ip q4, a9, 16
    product q5, \held+1, 1
    ee.vld.128.ip q5, a9, 16
.Llast\@:
    product q4, \held, 0
    product q5, \held+1, 0
    addi    a13, a13, -1
    finish_output
    bnez    a13, .Lpixel\@
    j       .Lnext
.endm

routine project
.Lfilter:
    start_channel

    l32i    a10, a2, WEIGHTS
    l32i    a8, a2, STRIDE
    l32i    a15, a2, VECTORS
    l32i    a14, a2, STAGE
    add     a8, a8, a10
    s32i    a8, a2, WEIGHTS
    addi    a8, a2, ZERO_POINT
    ee.vldbc.8 q4, a8
    ee.zero.accx
    addi    a8, a15, -1
    bnez    a14, .Lstage
    mov     a14, a10
    ee.vld.128.ip q0, a10, 16
    loopnez a8, 1f
    ee.vmulas.s8.accx.ld.ip q0, a10, 16, q0, q4
1:  ee.vmulas.s8.accx q0, q4
    j       .Lsummed

.Lstage:
    slli    a9, a15, 4
    add     a9, a9, a14
    ee.vld.128.ip q5, a9, 0         # the mask
    ee.ld.128.usar.ip q0, a10, 16
    ee.vld.128.ip q1, a10, 16
    loopnez a8, 1f
    ee.src.q.qup q2, q0, q1
    ee.vmulas.s8.accx.ld.ip q1, a10, 16, q2, q4
    ee.vst.128.ip q2, a14, 16
1:  ee.src.q.qup q2, q0, q1
    ee.andq q2, q2, q5              # so what follows a patch may be junk
    ee.vmulas.s8.accx q2, q4
    ee.vst.128.ip q2, a14, 16
    l32i    a14, a2, STAGE

.Lsummed:
    addi    a13, a13, 1
    ssr     a13
    l32i    a10, a2, PATCHES
    l32i    a13, a2, PIXELS
    rur.accx_0 a8
    fold_bias
    addi    a8, a15, -7
    bgez    a8, .Llong
    short_filter q0, 1
    short_filter q1, 2
    short_filter q2, 3
    short_filter q3, 4
    short_filter q4, 5
    short_filter q5, 6

.Llong:
    ee.vld.128.ip q0, a14, 16
    ee.vld.128.ip q1, a14, 16
    ee.vld.128.ip q2, a14, 16
    extui   a8, a15, 0, 1
    addi    a15, a15, -5
    srli    a15, a15, 1
    beqz    a8, .Leven
    long_filter 3
.Leven:
    ee.vld.128.ip q3, a14, 16
    long_filter 4

.Lnext:
    next_channel .Lfilter
