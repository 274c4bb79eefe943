#define CATCH_CONFIG_RUNNER
#include <Kokkos_Core.hpp>

#include "support/catch.hpp"

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return Catch::Session().run(argc, argv);
}
