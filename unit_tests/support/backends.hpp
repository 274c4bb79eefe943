#pragma once

#include <tuple>

#include "hopfuse/core/kokkos.hpp"
#include "support/catch.hpp"

namespace support {

#define HOPFUSE_AS_TUPLE(Exec) , std::declval<std::tuple<Exec*>>()
/// Pointers, because Catch2 2 makes an object of each type before Kokkos has started.
using Backends =
    decltype(std::tuple_cat(std::tuple<>() HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_AS_TUPLE)));

}  // namespace support

/// A test that runs once for each backend, whose execution space it sees as Exec.
#define BACKEND_TEST(name, tags) TEMPLATE_LIST_TEST_CASE(name, tags, support::Backends)
#define USING_EXEC using Exec = std::remove_pointer_t<TestType>
