#!/bin/sh
# Fuzzes one target under AddressSanitizer: fuzz/run.sh TARGET SECONDS [LIBFUZZER OPTIONS]
set -eu
cd "$(dirname "$0")"
target=$1 seconds=$2
shift 2
corpus=target/corpus/$target
mkdir -p "$corpus"

if [ "$target" = c_array ]; then
    cp seeds/*.cc "$corpus"
elif [ -z "$(ls "$corpus")" ]; then
    for kind in "" exported; do
        cargo run --manifest-path ../Cargo.toml -p arenite-testkit --example export "$corpus" $kind
    done
    rm "$corpus"/*.inputs
fi

coverage="-Cpasses=sancov-module"
for option in level=4 inline-8bit-counters pc-table trace-compares; do
    coverage="$coverage -Cllvm-args=-sanitizer-coverage-$option"
done
# Naming the host keeps these flags away from build scripts.
RUSTFLAGS="--cfg fuzzing -Zsanitizer=address $coverage" RUSTC_BOOTSTRAP=1 exec cargo run --release \
    --target host-tuple --bin "$target" -- "$corpus" -artifact_prefix=target/ \
    -max_total_time="$seconds" -max_len=8192 -timeout=10 -print_final_stats=1 "$@"
