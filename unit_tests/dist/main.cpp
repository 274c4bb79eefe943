#define CATCH_CONFIG_RUNNER
#include "dist/parts.hpp"

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int status = 0;
  {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    Catch::Session session;
    // Catch2 3 would shuffle the tests, differently on each rank.
    const char* const in_order[] = {argv[0], "--order", "decl"};
    session.applyCommandLine(3, in_order);
    status = session.run(argc, argv);
  }
  MPI_Finalize();
  return status;
}
