# arenite as an ESP-IDF component. Cargo builds crates/c, so this folder must stay in its repository.
# Every ARENITE_* variable of that crate applies, if the project sets it before project().
idf_component_register()

idf_build_get_property(chip IDF_TARGET)
set(backend portable)
if(chip STREQUAL "esp32s3")
  set(target xtensa-esp32s3-none-elf)
  set(backend esp32s3)
  # What `espup install` makes. It has only the sources of `core`.
  set(ARENITE_TOOLCHAIN esp CACHE STRING "")
  set(ARENITE_CARGO_FLAGS -Zbuild-std=core CACHE STRING "")
elseif(chip STREQUAL "esp32p4")
  set(target riscv32imafc-unknown-none-elf)
elseif(chip MATCHES "^esp32(c2|c3)$")
  set(target riscv32imc-unknown-none-elf)
elseif(chip MATCHES "^esp32(c5|c6|c61|h2)$")
  set(target riscv32imac-unknown-none-elf)
elseif(NOT ARENITE_TARGET)
  message(FATAL_ERROR "arenite does not know the Rust target of ${chip}. Set ARENITE_TARGET.")
endif()
set(ARENITE_TARGET "${target}" CACHE STRING "")
set(ARENITE_DEFAULT_BACKEND ${backend})
set(ARENITE_SELF_TEST "${CONFIG_ARENITE_SELF_TEST}" CACHE BOOL "" FORCE)

# The component may be a link to this folder.
get_filename_component(here "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
add_subdirectory("${here}/../../../crates/c" crate)
target_link_libraries(${COMPONENT_LIB} INTERFACE arenite)
