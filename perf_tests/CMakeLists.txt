if(NOT HOPFUSE_ENABLE_IO)
  message(FATAL_ERROR "HOPFUSE_BUILD_BENCHMARKS needs HOPFUSE_ENABLE_IO")
endif()
find_package(benchmark REQUIRED)

add_executable(hopfuse-bench
  files.cpp hubs.cpp main.cpp matrices.cpp measure.cpp paper.cpp samplers.cpp spmm.cpp sweep.cpp
  sweep_point.cpp training.cpp workload.cpp)
if(Kokkos_ENABLE_CUDA)
  target_sources(hopfuse-bench PRIVATE cusparse_cuda.cpp floor_cuda.cpp host_features_cuda.cpp)
  find_package(CUDAToolkit REQUIRED)
  target_link_libraries(hopfuse-bench PRIVATE CUDA::cusparse)
else()
  target_sources(hopfuse-bench PRIVATE floor_cpu.cpp)
endif()
target_link_libraries(hopfuse-bench PRIVATE hopfuse::io hopfuse-reference benchmark::benchmark ZLIB::ZLIB)
hopfuse_enable_warnings(hopfuse-bench)

if(HOPFUSE_ENABLE_MPI)
  add_executable(hopfuse-ranks-bench ranks.cpp)
  target_link_libraries(hopfuse-ranks-bench PRIVATE hopfuse::dist hopfuse::io hopfuse-reference)
  hopfuse_enable_warnings(hopfuse-ranks-bench)
endif()
