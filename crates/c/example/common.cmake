# Writes each file as the list of numbers that goes between the braces of an array, in NAME.inc.
function(embed)
  foreach(file IN LISTS ARGN)
    get_filename_component(name "${file}" NAME)
    file(READ "${file}" digits HEX)
    string(REGEX REPLACE "(..)" "0x\\1," numbers "${digits}")
    file(CONFIGURE OUTPUT "${name}.inc" CONTENT "${numbers}\n")
  endforeach()
endfunction()

# Adds a program that is also a test.
function(program name)
  add_executable(${name} ${ARGN})
  # C++ that uses no C++ library links without one.
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C
    C_STANDARD 11 C_EXTENSIONS OFF CXX_STANDARD 17 CXX_EXTENSIONS OFF)
  target_compile_options(${name} PRIVATE -Wall -Wextra -Wpedantic -Werror
    "$<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions;-fno-rtti;-fno-threadsafe-statics>")
  target_include_directories(${name} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
  target_link_libraries(${name} PRIVATE arenite m)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 120)
endfunction()

get_filename_component(shapes "${CMAKE_CURRENT_LIST_DIR}/../../../models/shapes" ABSOLUTE)
embed("${shapes}/model.tflite" "${shapes}/input0.npy" "${shapes}/output0.npy")
enable_testing()
