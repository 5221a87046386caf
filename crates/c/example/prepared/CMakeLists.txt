# Firmware for a Cortex-M with one prepared model built in:
#   arenite prepare model.tflite --backend cortex-m-dsp -o FOLDER/built_in.h
cmake_minimum_required(VERSION 3.18)
project(prepared C)
include(../common.cmake)

set(FOLDER "" CACHE PATH "Where built_in.h lies")
set(ARENITE_MODELS "${FOLDER}/built_in.h" CACHE STRING "")
add_subdirectory(../.. arenite)
include_directories("${FOLDER}")

program(answers answers.c)
program(with footprint.c)
program(without footprint.c)
target_compile_definitions(with PRIVATE WITH_ARENITE)
