if(NOT HOPFUSE_ENABLE_IO)
  message(FATAL_ERROR "HOPFUSE_BUILD_CLI needs HOPFUSE_ENABLE_IO")
endif()
find_package(CLI11 REQUIRED)
configure_file(version.hpp.in version.hpp)

# These do not need Kokkos, and so stay away from a CUDA build's slower compiler.
add_library(hopfuse-cli-plain OBJECT arguments.cpp flag_values.cpp report.cpp terminal.cpp)
target_include_directories(hopfuse-cli-plain PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_BINARY_DIR}/src)
target_compile_features(hopfuse-cli-plain PRIVATE cxx_std_17)
target_link_libraries(hopfuse-cli-plain PRIVATE CLI11::CLI11)
hopfuse_enable_warnings(hopfuse-cli-plain)

add_executable(hopfuse-cli $<TARGET_OBJECTS:hopfuse-cli-plain>
  aggregate.cpp files.cpp info.cpp launch.cpp main.cpp models.cpp propagate.cpp sample.cpp selection.cpp times.cpp train.cpp)
set_target_properties(hopfuse-cli PROPERTIES OUTPUT_NAME hopfuse)
target_link_libraries(hopfuse-cli PRIVATE hopfuse::io)
if(HOPFUSE_ENABLE_MPI)
  target_link_libraries(hopfuse-cli PRIVATE hopfuse::dist)
  target_compile_definitions(hopfuse-cli PRIVATE HOPFUSE_WITH_MPI)
endif()
hopfuse_enable_warnings(hopfuse-cli)
