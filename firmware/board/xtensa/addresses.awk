# LLVM 22 crashes where it needs only some bytes of a symbol's address: it narrows the load of the
# literal, and has no instruction for that. An empty `asm` hides the address from it.
/^define / { is_in_function = 1 }
/^}/ { is_in_function = 0 }
is_in_function && !/ phi |(bitcast|inttoptr|add|sub|xor|trunc)( nuw| nsw)* \(/ {
    while (match($0, /ptrtoint \(ptr @[^ ]+ to i[0-9]+\)/)) {
        split(substr($0, RSTART, RLENGTH - 1), words, " ")
        name = "%address." count++
        print name ".hidden = call ptr asm \"\", \"=r,0\"(ptr " words[3] ")"
        print name " = ptrtoint ptr " name ".hidden to " words[5]
        $0 = substr($0, 1, RSTART - 1) name substr($0, RSTART + RLENGTH)
    }
}
{ print }
