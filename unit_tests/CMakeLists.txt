find_package(Catch2 REQUIRED)

function(hopfuse_set_up_tests target)
  target_link_libraries(${target} PRIVATE hopfuse::hopfuse hopfuse-reference Catch2::Catch2)
  hopfuse_enable_warnings(${target})
  # The library does the heavy work, and optimising the assertions would double the build's time.
  if(NOT Kokkos_ENABLE_CUDA)
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-O0>)
  endif()
endfunction()

add_library(hopfuse-test-problems OBJECT support/problem.cpp support/propagation.cpp)
hopfuse_set_up_tests(hopfuse-test-problems)

add_executable(hopfuse-tests
  $<TARGET_OBJECTS:hopfuse-test-problems>
  support/main.cpp
  backward_test.cpp
  blocks_test.cpp
  forward_test.cpp
  graph_test.cpp
  interface_test.cpp
  large_test.cpp
  nn_test.cpp
  order_test.cpp
  propagate_test.cpp
  sampling_test.cpp
  shortcuts_test.cpp
  stress_test.cpp
  temporal_test.cpp
  training_test.cpp
  weighted_test.cpp)
if(Kokkos_ENABLE_CUDA)
  target_sources(hopfuse-tests PRIVATE cuda_cache_test.cpp cuda_test.cpp)
endif()
hopfuse_set_up_tests(hopfuse-tests)
find_package(Threads REQUIRED)
target_link_libraries(hopfuse-tests PRIVATE Threads::Threads)

# Tests are listed by tag, since a CUDA build cannot be run to discover them where it is compiled.
function(hopfuse_add_test name tags threads)
  add_test(NAME ${name} COMMAND hopfuse-tests ${tags})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "OMP_NUM_THREADS=${threads};OMP_PROC_BIND=false")
endfunction()

function(hopfuse_add_data_test tag)
  hopfuse_add_test(${tag} "[${tag}]" 2)
  set_property(TEST ${tag} APPEND PROPERTY ENVIRONMENT HOPFUSE_TEST_DATA=${HOPFUSE_TEST_DATA})
  set_tests_properties(${tag} PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped: ")
endfunction()

foreach(tag IN ITEMS graph sampling weighted temporal blocks forward backward shortcuts propagate order nn training interface)
  hopfuse_add_test(${tag} "[${tag}]" 2)
endforeach()
foreach(threads IN ITEMS 1 4)
  hopfuse_add_test(threads-${threads} "random*,building*,deterministic*" ${threads})
endforeach()
if(Kokkos_ENABLE_CUDA)
  hopfuse_add_test(cuda "[cuda]" 2)
endif()

if(HOPFUSE_ENABLE_IO)
  set(HOPFUSE_TEST_DATA "${PROJECT_SOURCE_DIR}/../shared/data" CACHE PATH
      "Public data sets for the tests; those that need them are skipped if it is absent")
  target_sources(hopfuse-tests PRIVATE support/files.cpp hdf5_test.cpp real_data_test.cpp text_test.cpp)
  target_link_libraries(hopfuse-tests PRIVATE hopfuse::io ${HOPFUSE_HDF5_TARGETS} ZLIB::ZLIB)
  foreach(tag IN ITEMS hdf5 text)
    hopfuse_add_test(${tag} "[${tag}]" 2)
  endforeach()
  hopfuse_add_data_test(data)

  if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
    add_executable(hopfuse-fuzz-text fuzz_text.cpp)
    target_link_libraries(hopfuse-fuzz-text PRIVATE hopfuse::io -fsanitize=fuzzer)
  else()
    # Compiled so that it keeps up with the library.
    add_library(hopfuse-fuzz-text OBJECT fuzz_text.cpp)
    target_link_libraries(hopfuse-fuzz-text PRIVATE hopfuse::io)
  endif()
endif()

if(HOPFUSE_BUILD_CLI)
  target_sources(hopfuse-tests PRIVATE cli_test.cpp train_cli_test.cpp)
  add_dependencies(hopfuse-tests hopfuse-cli)
  hopfuse_add_test(cli "[cli]" 2)
  hopfuse_add_data_test(accuracy)
endif()

if(HOPFUSE_ENABLE_MPI)
  add_subdirectory(dist)
endif()
add_subdirectory(project)
