# Builds arenite with Cargo, as the target `arenite`: add_subdirectory() this folder, and link it.
# Built alone, it leaves libarenite_c.a in the build folder.
cmake_minimum_required(VERSION 3.18)
project(arenite NONE)

set(ARENITE_TARGET "" CACHE STRING "The Rust target, such as thumbv7em-none-eabihf; empty for the C compiler's")
set(ARENITE_MODELS "" CACHE STRING "The models whose operators to link; empty for all operators")
set(ARENITE_BACKEND "" CACHE STRING "portable, cortex-m-dsp, cortex-m-mve or esp32s3; empty to have one chosen")
set(ARENITE_GEMM OFF CACHE BOOL "Whether convolutions and dense layers multiply with arenite_options.gemm")
set(ARENITE_SELF_TEST OFF CACHE BOOL "Whether arenite_self_test runs")
set(ARENITE_OPT_LEVEL s CACHE STRING "Rust's opt-level for a target that is not this computer")
set(ARENITE_PROFILE release CACHE STRING "The Cargo profile")
set(ARENITE_CARGO_FLAGS "" CACHE STRING "More arguments for cargo build")
set(ARENITE_TOOLCHAIN "" CACHE STRING "The toolchain that rustup is to use; empty for its default")
set(ARENITE_TARGET_DIR "${CMAKE_CURRENT_BINARY_DIR}/cargo" CACHE PATH "Where Cargo builds")

include(cmake/archive.cmake)
include(cmake/target.cmake)

if(CMAKE_CXX_COMPILER_LOADED AND NOT CMAKE_C_COMPILER_LOADED)
  arenite_choose_target(CXX)
else()
  enable_language(C)
  arenite_choose_target(C)
endif()

set(flags ${ARENITE_CARGO_FLAGS})
set(environment)
if(ARENITE_TOOLCHAIN)
  list(APPEND environment RUSTUP_TOOLCHAIN=${ARENITE_TOOLCHAIN})
endif()
if(target)
  message(STATUS "arenite: target ${target}, backend ${backend}")
  list(APPEND flags --target ${target})
  list(APPEND environment CARGO_PROFILE_RELEASE_LTO=true CARGO_PROFILE_RELEASE_CODEGEN_UNITS=1
    CARGO_PROFILE_RELEASE_OPT_LEVEL=${ARENITE_OPT_LEVEL})
endif()
if(NOT backend STREQUAL "portable")
  list(APPEND flags --features ${backend})
endif()
if(ARENITE_GEMM)
  list(APPEND flags --features gemm)
endif()
if(ARENITE_SELF_TEST)
  list(APPEND flags --features self-test)
endif()
if(rust_flags)
  # Cargo adds these to any in .cargo/config.toml, but takes RUSTFLAGS in place of both.
  list(APPEND flags "--config=target.'cfg(all())'.rustflags=['${rust_flags}']")
  if(DEFINED ENV{RUSTFLAGS})
    list(APPEND environment "RUSTFLAGS=${rust_flags} $ENV{RUSTFLAGS}")
  endif()
endif()
if(CMAKE_HOST_WIN32)
  string(REPLACE ";" "$<SEMICOLON>" models "${ARENITE_MODELS}")
else()
  string(REPLACE ";" ":" models "${ARENITE_MODELS}")
endif()

string(REGEX REPLACE "^dev$" debug profile_folder ${ARENITE_PROFILE})
set(library "${ARENITE_TARGET_DIR}/${target}/${profile_folder}/libarenite_c.a")
add_custom_target(arenite_cargo
  COMMAND ${CMAKE_COMMAND} -E env "ARENITE_MODELS=${models}" ${environment}
          cargo rustc --profile ${ARENITE_PROFILE} --lib --crate-type staticlib
          --target-dir "${ARENITE_TARGET_DIR}" ${flags}
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  BYPRODUCTS "${library}"
  USES_TERMINAL VERBATIM)

# macOS and Windows have other object formats, and keep the archive as Cargo made it.
if(target MATCHES "apple|windows" OR (NOT target AND (CMAKE_HOST_APPLE OR CMAKE_HOST_WIN32)))
  add_custom_target(arenite_archive ALL)
else()
  set(input "${library}")
  set(library "${CMAKE_CURRENT_BINARY_DIR}/libarenite_c.a")
  arenite_add_archive("${input}" "${library}" "${target}")
  add_custom_target(arenite_archive ALL DEPENDS "${library}")
endif()
add_dependencies(arenite_archive arenite_cargo)

add_library(arenite STATIC IMPORTED GLOBAL)
add_dependencies(arenite arenite_archive)
set_target_properties(arenite PROPERTIES
  IMPORTED_LOCATION "${library}"
  INTERFACE_INCLUDE_DIRECTORIES "${CMAKE_CURRENT_SOURCE_DIR}/include")
if(NOT target AND CMAKE_HOST_UNIX)
  target_link_libraries(arenite INTERFACE pthread dl m)
endif()
