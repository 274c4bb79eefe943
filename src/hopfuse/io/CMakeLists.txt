# These do not need Kokkos, and so stay away from a CUDA build's slower compiler.
add_library(hopfuse-io-plain OBJECT decimal.cpp hdf5/binsparse.cpp hdf5/handle.cpp text/fields.cpp)
target_include_directories(hopfuse-io-plain PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_features(hopfuse-io-plain PRIVATE cxx_std_17)
target_link_libraries(hopfuse-io-plain
  PRIVATE FastFloat::fast_float ${HOPFUSE_HDF5_TARGETS} nlohmann_json::nlohmann_json)
hopfuse_set_up_library(hopfuse-io-plain)

add_library(hopfuse-io
  $<TARGET_OBJECTS:hopfuse-io-plain>
  ../dist/files.cpp
  ../nn/checkpoint.cpp
  atomic_file.cpp
  hdf5/arrays.cpp
  hdf5/graph_reader.cpp
  hdf5/object.cpp
  hdf5/part_reader.cpp
  hdf5/sparse.cpp
  host_file.cpp
  load_features.cpp
  node_table.cpp
  output_file.cpp
  raw_graph.cpp
  read.cpp
  text/edge_list.cpp
  text/edge_rows.cpp
  text/matrix_market.cpp
  text/roots.cpp
  text/table_layout.cpp
  text/text_file.cpp
  text/text_table.cpp
  text/triples.cpp
  times.cpp)
add_library(hopfuse::io ALIAS hopfuse-io)
target_link_libraries(hopfuse-io PUBLIC hopfuse::hopfuse
  PRIVATE $<BUILD_INTERFACE:FastFloat::fast_float> ${HOPFUSE_HDF5_TARGETS} ZLIB::ZLIB Threads::Threads)
hopfuse_set_up_library(hopfuse-io)
