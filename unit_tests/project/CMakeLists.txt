# Tests of the project as a whole: its package, its Spack recipe, its README and its layers.
function(hopfuse_add_script_test name)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DBUILD=${PROJECT_BINARY_DIR}
           ${ARGN} -P ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cmake)
endfunction()

hopfuse_add_script_test(layers)
hopfuse_add_script_test(readme)
hopfuse_add_script_test(spack)
if(HOPFUSE_INSTALL)
  hopfuse_add_script_test(installed -DCOMPILER=${CMAKE_CXX_COMPILER} -DCONFIG=$<CONFIG>
    "-DFLAGS=${CMAKE_CXX_FLAGS}" "-DRELEASE_FLAGS=${CMAKE_CXX_FLAGS_RELEASE}"
    -DWITH_IO=${HOPFUSE_ENABLE_IO} -DWITH_MPI=${HOPFUSE_ENABLE_MPI})
endif()
hopfuse_add_script_test(subproject -DCOMPILER=${CMAKE_CXX_COMPILER}
  -DKokkos_DIR=${Kokkos_DIR} -DKokkosKernels_DIR=${KokkosKernels_DIR})
