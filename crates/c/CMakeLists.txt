# Builds arenite with Cargo, as the target `arenite`: add_subdirectory() this folder, and link it.
cmake_minimum_required(VERSION 3.18)
project(arenite NONE)

set(ARENITE_TARGET "" CACHE STRING "The Rust target, such as thumbv7em-none-eabihf; empty for this computer")
set(ARENITE_MODELS "" CACHE STRING "The .tflite files whose operators to link; empty for all operators")
set(ARENITE_BACKEND portable CACHE STRING "portable, cortex-m-dsp or cortex-m-mve")
set(ARENITE_PROFILE release CACHE STRING "The Cargo profile")
set(ARENITE_CARGO_FLAGS "" CACHE STRING "More arguments for cargo build")
set(ARENITE_TARGET_DIR "${CMAKE_CURRENT_BINARY_DIR}/cargo" CACHE PATH "Where Cargo builds")

string(REGEX REPLACE "^dev$" debug profile_folder ${ARENITE_PROFILE})
set(library "${ARENITE_TARGET_DIR}/${ARENITE_TARGET}/${profile_folder}/libarenite_c.a")
set(flags ${ARENITE_CARGO_FLAGS})
set(environment)
if(ARENITE_TARGET)
  list(APPEND flags --target ${ARENITE_TARGET})
  list(APPEND environment CARGO_PROFILE_RELEASE_LTO=true CARGO_PROFILE_RELEASE_CODEGEN_UNITS=1)
endif()
if(NOT ARENITE_BACKEND STREQUAL "portable")
  list(APPEND flags --features ${ARENITE_BACKEND})
endif()
if(ARENITE_BACKEND STREQUAL "cortex-m-mve")
  list(APPEND environment "RUSTFLAGS=$ENV{RUSTFLAGS} -Ctarget-cpu=cortex-m55")
endif()
if(CMAKE_HOST_WIN32)
  string(REPLACE ";" "$<SEMICOLON>" models "${ARENITE_MODELS}")
else()
  string(REPLACE ";" ":" models "${ARENITE_MODELS}")
endif()

add_custom_target(arenite_cargo
  COMMAND ${CMAKE_COMMAND} -E env "ARENITE_MODELS=${models}" ${environment}
          cargo rustc --profile ${ARENITE_PROFILE} --lib --crate-type staticlib
          --target-dir "${ARENITE_TARGET_DIR}" ${flags}
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  BYPRODUCTS "${library}"
  USES_TERMINAL VERBATIM)

add_library(arenite STATIC IMPORTED GLOBAL)
add_dependencies(arenite arenite_cargo)
set_target_properties(arenite PROPERTIES
  IMPORTED_LOCATION "${library}"
  INTERFACE_INCLUDE_DIRECTORIES "${CMAKE_CURRENT_SOURCE_DIR}/include")
if(NOT ARENITE_TARGET AND CMAKE_HOST_UNIX)
  target_link_libraries(arenite INTERFACE pthread dl m)
endif()
