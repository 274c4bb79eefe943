function(hopfuse_enable_warnings target)
  if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
    return()
  endif()
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow)
  # Hot loops join conditions with | and & on purpose, to stay free of branches.
  if(CMAKE_CXX_COMPILER_ID MATCHES "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 14)
    target_compile_options(${target} PRIVATE -Wno-bitwise-instead-of-logical)
  endif()
  if(HOPFUSE_WARNINGS_AS_ERRORS)
    target_compile_options(${target} PRIVATE -Werror)
  endif()
endfunction()

# For code that users link: it may go into their shared libraries, and is optimised even in a
# project that has no build type.
function(hopfuse_set_up_library target)
  hopfuse_enable_warnings(${target})
  target_compile_options(${target} PRIVATE $<$<CONFIG:>:-O3>)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  if(NOT (PROJECT_IS_TOP_LEVEL OR HOPFUSE_INSTALL))
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()
