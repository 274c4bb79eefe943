find_package(MPI REQUIRED COMPONENTS CXX)

add_executable(hopfuse-dist-tests
  $<TARGET_OBJECTS:hopfuse-test-problems> main.cpp propagate_test.cpp sampling_test.cpp training_test.cpp)
target_link_libraries(hopfuse-dist-tests PRIVATE hopfuse::dist)
hopfuse_set_up_tests(hopfuse-dist-tests)

# So that Open MPI also runs as root, on fewer cores than ranks, and without ssh.
set(environment
  OMP_NUM_THREADS=1 OMP_PROC_BIND=false
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  OMPI_MCA_plm_rsh_agent=false OMPI_MCA_odls_base_sigkill_timeout=0)

foreach(ranks RANGE 1 4)
  add_test(NAME ranks-${ranks} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS}
           $<TARGET_FILE:hopfuse-dist-tests> [dist])
  set_tests_properties(ranks-${ranks} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600)
endforeach()

if(HOPFUSE_BUILD_CLI)
  target_sources(hopfuse-tests PRIVATE launch_test.cpp)
  add_test(NAME launch COMMAND hopfuse-tests [launch])
  set_tests_properties(launch PROPERTIES
    ENVIRONMENT "${environment};HOPFUSE_MPIEXEC=${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG}")
endif()
