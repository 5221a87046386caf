# Turns Cargo's archive into one whose only global symbols are arenite's.
#
# Cargo's has Rust's own sinf, memcpy, __aeabi_dmul and a hundred more. A linker that meets it before
# the C library takes those for the whole firmware. A partial link binds arenite to them, and after
# that they can be made local.

# Adds the rule that makes `output` of `input`, for a Rust target that has ELF files.
function(arenite_add_archive input output target)
  # Rust's own tools know every target of Rust's, whatever the firmware's toolchain is.
  execute_process(COMMAND rustc --print target-libdir WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    OUTPUT_VARIABLE libraries OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(tools "${libraries}/../bin")
  if(NOT target MATCHES "^xtensa")
    find_program(ARENITE_LINKER ld.lld PATHS "${tools}/gcc-ld" NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
    find_program(ARENITE_OBJCOPY rust-objcopy PATHS "${tools}" NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
  endif()
  foreach(tool LINKER OBJCOPY)
    if(NOT ARENITE_${tool})
      set(ARENITE_${tool} "${CMAKE_${tool}}")
    endif()
    if(NOT ARENITE_${tool})
      message(FATAL_ERROR "arenite needs GNU's or LLVM's ld and objcopy for the target. Set ARENITE_${tool}.")
    endif()
  endforeach()

  # The linker takes what the header's functions need.
  set(header "${CMAKE_CURRENT_SOURCE_DIR}/include/arenite.h")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${header}")
  file(STRINGS "${header}" roots REGEX "^[a-z][a-z_ ]*[ *]arenite_[a-z0-9_]+\\(")
  string(REGEX MATCHALL "arenite_[a-z0-9_]+\\(" roots "${roots}")
  list(TRANSFORM roots REPLACE "(.+)\\(" "--undefined=\\1")

  # rust-objcopy does not find Rust's LLVM by itself.
  set(llvm "${libraries}/../../..")
  set(run "${CMAKE_COMMAND}" -E env "LD_LIBRARY_PATH=${llvm}" "DYLD_FALLBACK_LIBRARY_PATH=${llvm}")
  set(object "${CMAKE_CURRENT_BINARY_DIR}/arenite.o")
  add_custom_command(OUTPUT "${output}" DEPENDS "${input}" BYPRODUCTS "${object}"
    COMMAND "${ARENITE_LINKER}" --relocatable --force-group-allocation ${roots} "${input}" -o "${object}"
    COMMAND ${run} "${ARENITE_OBJCOPY}" --wildcard "--keep-global-symbol=arenite_*"
            --remove-section=.llvmbc --remove-section=.llvmcmd "${object}"
    COMMAND "${CMAKE_AR}" rcs "${output}" "${object}"
    COMMENT "Hiding every symbol but arenite's"
    VERBATIM)
endfunction()
