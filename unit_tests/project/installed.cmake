# Installs into a temporary prefix, moves it, and uses it as other projects would.
cmake_minimum_required(VERSION 3.22)
include(${CMAKE_CURRENT_LIST_DIR}/commands.cmake)

set(work ${BUILD}/installed)
set(prefix "${work}/moved")
file(REMOVE_RECURSE ${work})
unset(ENV{DESTDIR})
run(${CMAKE_COMMAND} --install ${BUILD} --config "${CONFIG}" --prefix ${work}/first)
file(RENAME ${work}/first ${prefix})
if(EXISTS ${prefix}/bin/hopfuse)
  run(${prefix}/bin/hopfuse --version)
endif()

run(${CMAKE_COMMAND} -S ${prefix}/share/doc/hopfuse/example -B ${work}/example -DCMAKE_PREFIX_PATH=${prefix}
    -DCMAKE_CXX_COMPILER=${COMPILER} "-DCMAKE_CXX_FLAGS=${FLAGS} ${RELEASE_FLAGS}")
run(${CMAKE_COMMAND} --build ${work}/example --parallel 2)
run(${CMAKE_CTEST_COMMAND} --test-dir ${work}/example --output-on-failure --no-tests=error)
if((WITH_MPI AND NOT output MATCHES "06_mpi") OR (WITH_IO AND NOT output MATCHES "07_files"))
  message(FATAL_ERROR "A part that was built was not found:\n${output}")
endif()

write_project(${work}/core "find_package(hopfuse 0.1 REQUIRED)
  add_executable(user ${SOURCE}/example/01_fused_call.cpp)
  target_link_libraries(user PRIVATE hopfuse::hopfuse)")
run(${configure} -Dhopfuse_ROOT=${prefix} ${without_hdf5_or_mpi})

write_project(${work}/dist "find_package(hopfuse REQUIRED COMPONENTS dist)")
run_refused("hopfuse::dist cannot be used" ${configure} -Dhopfuse_ROOT=${prefix} ${without_hdf5_or_mpi})

write_project(${work}/other "find_package(hopfuse REQUIRED)")
file(WRITE ${work}/other/kokkos/KokkosConfig.cmake "set(Kokkos_DEVICES THREADS)")
run_refused("hopfuse was built with Kokkos [0-9].* but this project uses .*THREADS"
            ${configure} -Dhopfuse_ROOT=${prefix} -DKokkos_ROOT=${work}/other/kokkos)

file(REMOVE_RECURSE ${work})
