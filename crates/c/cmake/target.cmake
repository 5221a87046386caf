# Chooses the Rust target, the backend and the compiler's flags for them.

# Sets `architecture`, `system` and `backend` to what core.h makes of the firmware's compiler.
function(arenite_ask_compiler language)
  string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
  separate_arguments(flags NATIVE_COMMAND
    "${CMAKE_${language}_COMPILER_ARG1} ${CMAKE_${language}_FLAGS} ${CMAKE_${language}_FLAGS_${build_type}}")
  if(CMAKE_${language}_COMPILER_TARGET AND CMAKE_${language}_COMPILE_OPTIONS_TARGET)
    list(APPEND flags "${CMAKE_${language}_COMPILE_OPTIONS_TARGET}${CMAKE_${language}_COMPILER_TARGET}")
  endif()
  # Those of add_compile_options(). Generator expressions have no value yet.
  get_directory_property(options COMPILE_OPTIONS)
  string(GENEX_STRIP "${options}" options)
  list(FILTER options INCLUDE REGEX "^(-m|--target=)")
  execute_process(
    COMMAND "${CMAKE_${language}_COMPILER}" ${flags} ${options} -E "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/core.h"
    OUTPUT_VARIABLE answers ERROR_QUIET)
  foreach(question architecture system backend)
    string(REGEX MATCH "\n${question} \"([^\"]+)\"" _ "${answers}")
    set(${question} "${CMAKE_MATCH_1}" PARENT_SCOPE)
  endforeach()
endfunction()

# Sets `backend` to the one that the first prepared model in ARENITE_MODELS is for, if there is one.
function(arenite_ask_models)
  foreach(model IN LISTS ARENITE_MODELS)
    get_filename_component(model "${model}" ABSOLUTE)
    if(EXISTS "${model}")
      # In a file's stored options, or in a header from `arenite prepare`.
      set(pattern "(\"backend\":|_BACKEND )\"(portable|cortex-m-dsp|cortex-m-mve|esp32s3)\"")
      file(STRINGS "${model}" line REGEX "${pattern}" LIMIT_COUNT 1)
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${model}")
      if(line MATCHES "${pattern}")
        set(backend "${CMAKE_MATCH_2}" PARENT_SCOPE)
        return()
      endif()
    endif()
  endforeach()
endfunction()

# Sets `target`, which is empty for this computer, `backend` and `rust_flags`.
function(arenite_choose_target language)
  set(target "${ARENITE_TARGET}")
  set(backend "${ARENITE_DEFAULT_BACKEND}")
  if(NOT target)
    arenite_ask_compiler(${language})
    if(architecture)
      set(target "${architecture}-${system}")
    elseif(CMAKE_SYSTEM_NAME MATCHES "^Generic")
      message(FATAL_ERROR
        "arenite cannot tell the Rust target from ${CMAKE_${language}_COMPILER} and its flags. Put -mcpu "
        "and -mfloat-abi into CMAKE_${language}_FLAGS, or set ARENITE_TARGET, such as to thumbv7em-none-eabihf.")
    endif()
  endif()

  arenite_ask_models()
  if(ARENITE_BACKEND)
    set(backend "${ARENITE_BACKEND}")
  elseif(NOT backend)
    set(backend portable)
  endif()

  set(rust_flags "")
  if(target MATCHES "^thumbv8m.main" AND backend STREQUAL "cortex-m-mve")
    set(rust_flags -Ctarget-cpu=cortex-m55)
  elseif(target MATCHES "^thumbv8m.main" AND backend STREQUAL "cortex-m-dsp")
    # Naming the Cortex-M33 would also turn on an FPU, which not every one has.
    set(rust_flags -Ctarget-feature=+dsp)
  elseif(target STREQUAL "thumbv7em-none-eabihf")
    # Every such core runs the Cortex-M4's instructions.
    set(rust_flags -Ctarget-cpu=cortex-m4)
  endif()

  foreach(result target backend rust_flags)
    set(${result} "${${result}}" PARENT_SCOPE)
  endforeach()
endfunction()
