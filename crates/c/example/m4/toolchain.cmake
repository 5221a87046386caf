# A Cortex-M4F under QEMU, with picolibc and output through semihosting.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_C_FLAGS_INIT "-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 -Os --specs=picolibc.specs")
set(CMAKE_EXE_LINKER_FLAGS_INIT
  "--oslib=semihost --crt0=semihost -Wl,--gc-sections,-z,noexecstack -T${CMAKE_CURRENT_LIST_DIR}/board.ld")
set(CMAKE_CROSSCOMPILING_EMULATOR
  qemu-system-arm -M mps2-an386 -display none -serial none -monitor none -nic none -semihosting -kernel)
set(ARENITE_TARGET thumbv7em-none-eabihf CACHE STRING "")
set(ARENITE_BACKEND cortex-m-dsp CACHE STRING "")
