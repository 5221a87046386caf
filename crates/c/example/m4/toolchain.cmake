# A Cortex-M4F under QEMU, with picolibc and output through semihosting. Set CORE and MACHINE for another.
set(CORE "-mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16" CACHE STRING "The compiler's flags for the core")
set(MACHINE mps2-an386 CACHE STRING "QEMU's board")
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CORE)

set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_CXX_COMPILER arm-none-eabi-g++)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_C_FLAGS_INIT "${CORE} -mthumb -Os --specs=picolibc.specs")
set(CMAKE_CXX_FLAGS_INIT "${CMAKE_C_FLAGS_INIT}")
set(CMAKE_EXE_LINKER_FLAGS_INIT
  "--oslib=semihost --crt0=semihost -Wl,--gc-sections,-z,noexecstack -T${CMAKE_CURRENT_LIST_DIR}/board.ld")
set(CMAKE_CROSSCOMPILING_EMULATOR
  qemu-system-arm -M ${MACHINE} -display none -serial none -monitor none -nic none -semihosting -kernel)
