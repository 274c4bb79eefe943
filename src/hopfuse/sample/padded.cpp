#include "hopfuse/sample/padded.hpp"

#include "hopfuse/sample/stored_lists.hpp"

namespace hopfuse::detail {

template <class Exec>
void write_padded(const Sampler<Exec>& sampler, const Rows& roots, const Fanouts& fanouts,
                  const PaddedHops& hops) {
  Rows parents = roots;
  for (int hop = 0; hop < fanouts.hops() && !hops[hop].empty(); ++hop) {
    StoredLists<float> padded;
    padded.ids = hops[hop].data;
    padded.stride = fanouts[hop];
    const DrawnLists<float> lists{sampler.rule, parents, {hop, 1, {fanouts[hop]}},
                                  nullptr,      false,   {}};
    sampler.run("hopfuse::write_samples", lists,
                share_lists(sampler.machine, parents.length, fanouts[hop]),
                StoreLists<float>{padded, true});
    parents = rows_of({padded.ids, parents.length * fanouts[hop]}, roots.limit);
  }
}

#define HOPFUSE_INSTANTIATE(Exec) \
  template void write_padded(const Sampler<Exec>&, const Rows&, const Fanouts&, const PaddedHops&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::detail
