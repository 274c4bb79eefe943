#define CATCH_CONFIG_RUNNER
#include "dist/parts.hpp"

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int status = 0;
  {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    status = Catch::Session().run(argc, argv);
  }
  MPI_Finalize();
  return status;
}
