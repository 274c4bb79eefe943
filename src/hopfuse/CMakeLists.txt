add_library(hopfuse
  aggregate/backward.cpp
  aggregate/costs.cpp
  aggregate/cpu_rows.cpp
  aggregate/forward.cpp
  aggregate/gather_lists.cpp
  aggregate/plan.cpp
  aggregate/stages.cpp
  core/copy_matrix.cpp
  core/error.cpp
  core/exchange.cpp
  core/features.cpp
  core/launch.cpp
  core/memory.cpp
  core/ranks.cpp
  core/workspace.cpp
  dist/aggregate.cpp
  dist/draw.cpp
  dist/halo.cpp
  dist/partial_sums.cpp
  dist/partition.cpp
  dist/propagation.cpp
  dist/route.cpp
  dist/sample.cpp
  dist/trainer.cpp
  graph/community.cpp
  graph/from_edges.cpp
  graph/generate.cpp
  graph/graph.cpp
  graph/index.cpp
  graph/matrix.cpp
  graph/normalize.cpp
  graph/order.cpp
  graph/rcm.cpp
  graph/row_cache.cpp
  graph/shapes.cpp
  graph/subgraph.cpp
  graph/symmetry.cpp
  nn/gcn.cpp
  nn/gemm.cpp
  nn/kg.cpp
  nn/layers.cpp
  nn/nested_mean.cpp
  nn/node_model.cpp
  nn/parameters.cpp
  nn/ranking.cpp
  nn/recipe.cpp
  nn/sage.cpp
  nn/trainer.cpp
  propagate/multiply.cpp
  propagate/propagation.cpp
  propagate/schedule.cpp
  propagate/sort_tasks.cpp
  propagate/strassen.cpp
  sample/blocks.cpp
  sample/hop.cpp
  sample/padded.cpp
  sample/sampler.cpp)
add_library(hopfuse::hopfuse ALIAS hopfuse)
if(Kokkos_ENABLE_CUDA)
  target_sources(hopfuse PRIVATE aggregate/cuda/cached_gather.cpp core/cuda/pool.cpp graph/cuda/sort_by_key.cpp)
endif()
target_include_directories(hopfuse PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
target_compile_features(hopfuse PUBLIC cxx_std_17)
target_link_libraries(hopfuse PUBLIC Kokkos::kokkos PRIVATE Kokkos::kokkoskernels)
hopfuse_set_up_library(hopfuse)

# Weighted draws must round alike on every processor.
set_source_files_properties(sample/hop.cpp PROPERTIES COMPILE_OPTIONS
  "$<$<CXX_COMPILER_ID:GNU,Clang,IntelLLVM>:-ffp-contract=off>")
# So that square roots and selections are vectorised.
set_source_files_properties(nn/layers.cpp nn/parameters.cpp PROPERTIES COMPILE_OPTIONS
  "$<$<CXX_COMPILER_ID:GNU,Clang>:-fno-trapping-math;-fno-math-errno>")
# The row loops rely on the vectoriser in every build type, and read no floating-point flags.
set_source_files_properties(aggregate/cpu_rows.cpp PROPERTIES COMPILE_OPTIONS
  "$<$<CXX_COMPILER_ID:GNU,Clang>:-fno-trapping-math;-ffp-contract=fast>;$<$<CONFIG:RelWithDebInfo>:-O3>")

if(HOPFUSE_ENABLE_IO)
  add_subdirectory(io)
endif()

# The rest of dist/ knows only core/transport.hpp, so it is part of the library with or without MPI.
if(HOPFUSE_ENABLE_MPI)
  add_library(hopfuse-dist dist/mpi.cpp)
  add_library(hopfuse::dist ALIAS hopfuse-dist)
  target_link_libraries(hopfuse-dist PUBLIC hopfuse::hopfuse MPI::MPI_CXX)
  hopfuse_set_up_library(hopfuse-dist)
endif()
