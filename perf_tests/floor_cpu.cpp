// The library's own row loops are the fastest that we know, so the floor is those without the
// sampling.

#include "floor.hpp"
#include "hopfuse/aggregate/gather.hpp"
#include "hopfuse/aggregate/scatter.hpp"
#include "hopfuse/sample/stored_lists.hpp"

namespace bench {
namespace {

using namespace hopfuse::detail;

StoredLists<float> lists_of(const Leaves& leaves) {
  static std::vector<int> sizes;
  sizes.assign(leaves.extent(0), static_cast<int>(leaves.extent(1)));
  StoredLists<float> lists;
  lists.rows.length = static_cast<std::int64_t>(sizes.size());
  lists.ids = leaves.data();
  lists.sizes = sizes.data();
  lists.stride = sizes[0];
  return lists;
}

}  // namespace

std::vector<int> floor_tiles(int width) { return {width}; }

void floor_gather(const Leaves& leaves, const Features<float>& x, const Features<float>& out,
                  int /*tile*/) {
  const StoredLists<float> lists = lists_of(leaves);
  for_each_list("floor", Exec(), lists,
                share_lists(machine_of(Exec()), lists.rows.length, lists.stride),
                Gather<float>{{matrix_ref<const float>(x), matrix_ref<float>(out), false}, false});
}

void floor_scatter(const Leaves& leaves, const Features<float>& grad_out,
                   const Features<float>& grad_x, int /*tile*/) {
  const ScatterTask<float> task{matrix_ref<const float>(grad_out), matrix_ref<float>(grad_x), false,
                                true};
  ordered_scatter(Launcher<Exec>(Exec(), hopfuse::KernelPath::fastest), lists_of(leaves),
                  static_cast<std::int64_t>(leaves.extent(1)), task);
}

}  // namespace bench
