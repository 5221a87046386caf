// Preprocessed with the firmware's compiler and flags. What is left names the Rust target of the
// same core and float ABI, and the fastest backend that the core runs.

#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'

#if __ARM_ARCH == 6
architecture "thumbv6m"
#elif __ARM_ARCH == 7 && defined(__ARM_FEATURE_DSP)
architecture "thumbv7em"
#elif __ARM_ARCH == 7
architecture "thumbv7m"
#elif __ARM_ARCH_ISA_THUMB == 1
architecture "thumbv8m.base"
#else
architecture "thumbv8m.main"
#endif

#ifdef __ARM_PCS_VFP
system "none-eabihf"
#else
system "none-eabi"
#endif

// The Helium backend is compiled for a whole Cortex-M55: float vectors, and doubles in hardware.
#if defined(__ARM_FEATURE_MVE) && __ARM_FEATURE_MVE == 3 && __ARM_FP & 8
backend "cortex-m-mve"
#elif defined(__ARM_FEATURE_DSP)
backend "cortex-m-dsp"
#endif

#elif defined(__riscv) && __riscv_xlen == 32 && !defined(__linux__)
#if !defined(__riscv_32e) && !defined(__riscv_float_abi_double)

#if defined(__riscv_float_abi_single)
#if defined(__riscv_mul) && defined(__riscv_atomic) && defined(__riscv_compressed)
architecture "riscv32imafc"
#endif
#elif !defined(__riscv_mul)
architecture "riscv32i"
#elif !defined(__riscv_compressed)
architecture "riscv32im"
#elif !defined(__riscv_atomic)
architecture "riscv32imc"
#else
architecture "riscv32imac"
#endif
system "unknown-none-elf"

#endif
#endif
