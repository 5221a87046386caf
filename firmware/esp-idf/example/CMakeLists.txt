# Camera rows to boxes, over internal RAM and PSRAM:
#   idf.py -DDETECTOR=/path/to/yolov5n.tflite set-target esp32s3 build flash monitor
cmake_minimum_required(VERSION 3.18)

set(DETECTOR "" CACHE FILEPATH "A YOLOv5 with an int8 or uint8 input")
set(SRAM 200000 CACHE STRING "The most internal RAM that it may take, in one block")
set(PSRAM 6MB CACHE STRING "The same for PSRAM")
if(NOT EXISTS "${DETECTOR}")
  message(FATAL_ERROR "Name a YOLOv5 model by its full path: -DDETECTOR=/path/to/yolov5n.tflite")
endif()

# The header has the file, the size of each memory, and what is to be linked.
set(ARENITE_MODELS "${CMAKE_BINARY_DIR}/prepared/detector.h" CACHE STRING "")

include($ENV{IDF_PATH}/tools/cmake/project.cmake)
set(COMPONENTS main)
find_program(ARENITE arenite REQUIRED)
string(REGEX REPLACE "^esp32" esp32- chip "${IDF_TARGET}")
file(MAKE_DIRECTORY "${CMAKE_BINARY_DIR}/prepared")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${DETECTOR}")
execute_process(
  COMMAND "${ARENITE}" prepare "${DETECTOR}" --chip ${chip} --memory sram=${SRAM} --memory psram=${PSRAM}
          --io rows --stream-outputs -o "${ARENITE_MODELS}"
  RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "arenite prepare failed, for the reason above.")
endif()

project(detector)
