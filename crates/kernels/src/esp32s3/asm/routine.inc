# Each routine follows the windowed ABI, and has a section of its own so that the linker can drop it.
# None reads a vector register or an accumulator that it has not written.

.macro routine name
    .section .text.arenite_esp32s3_\name, "ax", @progbits
    .balign 4
    .global arenite_esp32s3_\name
    .type arenite_esp32s3_\name, @function
arenite_esp32s3_\name:
    entry   a1, 32
.endm

# Stores QACC as a `Record`, and moves past it.
.macro store_record to
    ee.st.qacc_l.l.128.ip \to, 16
    ee.st.qacc_l.h.32.ip \to, 16
    ee.st.qacc_h.l.128.ip \to, 16
    ee.st.qacc_h.h.32.ip \to, 16
.endm
