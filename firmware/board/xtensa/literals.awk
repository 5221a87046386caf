# LLVM 22 puts a function's literals into the section before it, unaligned, and its assembler may
# then load the wrong one. With a section for each pool, the linker resolves them.
$1 == ".literal_position" { pool++; next }
$1 == ".literal" {
    label = $2
    sub(/,$/, "", label)
    sub(/^[^,]*,/, "")
    printf ".pushsection .text.pool%d, \"ax\"\n.balign 4\n%s: .long %s\n.popsection\n", pool, label, $0
    next
}
{ print }
