# LLVM 22 crashes if it runs out of registers while it forms an address in a frame of under 2 KiB: it
# has kept no slot to spill one. It keeps one in a function that it takes to be very long.
is_next && !/^[^ ]+:/ {
    print "call void asm sideeffect \".if 0\\0A.space 300000\\0A.endif\", \"\"()"
    is_next = 0
}
/^define / { is_next = 1 }
{ print }
