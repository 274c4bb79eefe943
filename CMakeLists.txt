cmake_minimum_required(VERSION 3.22)
project(hopfuse VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Fused neighbour sampling and aggregation on Kokkos")

option(HOPFUSE_ENABLE_IO "Build hopfuse::io, which reads and writes graph files" ON)
option(HOPFUSE_ENABLE_MPI "Build hopfuse::dist, which runs on the ranks of an MPI communicator" OFF)
option(HOPFUSE_BUILD_CLI "Build the hopfuse program" ${PROJECT_IS_TOP_LEVEL})
option(HOPFUSE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(HOPFUSE_BUILD_BENCHMARKS "Build hopfuse-bench" ${PROJECT_IS_TOP_LEVEL})
option(HOPFUSE_WARNINGS_AS_ERRORS "Fail on compiler warnings" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_CXX_EXTENSIONS OFF)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()

include(cmake/kokkos.cmake)
include(cmake/warnings.cmake)

add_subdirectory(src/hopfuse)
if(HOPFUSE_BUILD_CLI)
  add_subdirectory(src/cli)
endif()
if(HOPFUSE_BUILD_TESTS OR HOPFUSE_BUILD_BENCHMARKS)
  add_library(hopfuse-reference STATIC
    unit_tests/support/reference.cpp
    unit_tests/support/reference_product.cpp
    unit_tests/support/reference_sample.cpp)
  target_include_directories(hopfuse-reference PUBLIC unit_tests)
  target_compile_features(hopfuse-reference PUBLIC cxx_std_17)
  hopfuse_enable_warnings(hopfuse-reference)
endif()
if(HOPFUSE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(unit_tests)
endif()
if(HOPFUSE_BUILD_BENCHMARKS)
  add_subdirectory(perf_tests)
endif()
