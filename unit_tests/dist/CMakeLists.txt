add_executable(hopfuse-dist-tests
  $<TARGET_OBJECTS:hopfuse-test-problems> main.cpp propagate_test.cpp sampling_test.cpp training_test.cpp)
target_link_libraries(hopfuse-dist-tests PRIVATE hopfuse::dist)
hopfuse_set_up_tests(hopfuse-dist-tests)

include(${PROJECT_SOURCE_DIR}/example/mpi_environment.cmake)
foreach(ranks RANGE 1 4)
  add_test(NAME ranks-${ranks} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS}
           $<TARGET_FILE:hopfuse-dist-tests> [dist])
  set_tests_properties(ranks-${ranks} PROPERTIES ENVIRONMENT "${mpi_environment}" TIMEOUT 600)
endforeach()

if(HOPFUSE_BUILD_CLI)
  target_sources(hopfuse-tests PRIVATE launch_test.cpp)
  add_test(NAME launch COMMAND hopfuse-tests [launch])
  set_tests_properties(launch PROPERTIES
    ENVIRONMENT "${mpi_environment};HOPFUSE_MPIEXEC=${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG}")
endif()
