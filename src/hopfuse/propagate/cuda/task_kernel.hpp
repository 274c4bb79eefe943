#pragma once
// The warp-level kernel: a warp for each batch of tasks and tile of columns. Its threads form
// groups of lanes, which lie along a row's packs, and as many groups share a task as its length is
// worth. Ids are read one step ahead, from task to task too, so each step waits only for its rows.

#include "hopfuse/aggregate/cuda/packs.hpp"
#include "hopfuse/propagate/task_kernel.hpp"
#include "hopfuse/propagate/tuning.hpp"

namespace hopfuse::detail {

template <class T>
struct alignas(16) Quad {
  T entries[quad];
};

template <class Op, class Pack, class Scalar>
struct WarpTaskKernel {
  using Real = RealOf<Scalar>;
  using Total = Partial<Op, Real, Pack::size>;
  static constexpr int teams_per_processor = 8;
  static constexpr int warps = gpu_team_size / warp_size;

  Product<Scalar> product;
  int lane_bits;
  bool aligned_output;

  __device__ __forceinline__ void operator()(const BlockTeam& team,
                                             const TeamPlace& /*place*/) const {
    const TaskList<Real>& list = product.list;
    const int block = blockIdx.x;
    const bool wide = block < list.wide_batches;
    const int index =
        wide ? block
             : list.wide_batches + (block - list.wide_batches) * warps + threadIdx.x / warp_size;
    if (index >= list.batch_count) return;
    const Batch batch = list.batches[index];
    const int count = list.batches[index + 1].first_task - batch.first_task;
    if (count == 0) return;
    const int lane = threadIdx.x % warp_size;
    const Task held = list.tasks[batch.first_task + min(lane, count - 1)];
    const EdgeId first_edge = __shfl_sync(full_warp, held.first, 0);
    const auto held_quad = static_cast<int>((held.first - first_edge) / quad);
    const Edges edges{reinterpret_cast<const Quad<NodeId>*>(list.ids + first_edge),
                      reinterpret_cast<const Quad<Real>*>(list.values) + first_edge / quad};
    const int held_end = held_quad + static_cast<int>(ceil_div<unsigned>(held.size, quad));
    prefetch_lines(edges, lane, __shfl_sync(full_warp, held_end, warp_size - 1));

    const int thread = wide ? threadIdx.x : lane;
    const int part_bits =
        wide ? highest_bit(gpu_team_size) - lane_bits : part_bits_for(batch.longest, count);
    const int task_bits = lane_bits + part_bits;
    const int part = thread >> lane_bits & ((1 << part_bits) - 1);
    const int at_once = max(warp_size >> task_bits, 1);
    const Pack pack((blockIdx.y << lane_bits) * Pack::size, static_cast<int>(product.x.columns),
                    thread & ((1 << lane_bits) - 1), 1 << lane_bits);
    const int active_tasks = pack.first < pack.end ? count : 0;
    const auto share_of = [&](int task) {
      const int end = __shfl_sync(full_warp, held_end, task);
      return Quads{__shfl_sync(full_warp, held_quad, task) + part, task < active_tasks ? end : 0};
    };
    int own = thread >> task_bits;
    Quads now = share_of(own);
    Quad<NodeId> ids = edges.ids[now.next < now.end ? now.next : 0];
#pragma unroll 1
    for (int done = 0; done < count; done += at_once, own += at_once) {
      const Quads then = share_of(own + at_once);
      Total total =
          reduce(edges, now, 1 << part_bits, then.next < then.end ? then.next : 0, ids, pack);
#pragma unroll 1
      for (int distance = 1 << lane_bits; distance < min(1 << task_bits, warp_size);
           distance *= 2) {
#pragma unroll
        for (Real& value : total.values)
          value = Op::add(value, __shfl_xor_sync(full_warp, value, distance));
      }
      if (wide) merge_through_scratch(team, total, threadIdx.x < warp_size, warps, warp_size);
      const int target = __shfl_sync(full_warp, held.target, own);
      if (own < active_tasks && part == 0) {
        store_pack(product.destination(target), aligned_output, pack,
                   Finish<Real>({}, now.end - now.next, false), total);
      }
      now = then;
    }
  }

 private:
  /// From the batch's first.
  struct Edges {
    const Quad<NodeId>* ids;
    const Quad<Real>* values;
  };
  struct Quads {
    int next;
    int end;
  };

  __device__ __forceinline__ int part_bits_for(int longest, int count) const {
    const int most = highest_bit(warp_size) - lane_bits;
    const int to_fill_the_warp = most - highest_bit(2 * count - 1);
    return min(max(highest_bit(longest / tuning::edges_per_part | 1), to_fill_the_warp), most);
  }

  __device__ __forceinline__ void prefetch_lines(const Edges& edges, int lane, int quads) const {
    const int q = lane * (128 / sizeof(Quad<NodeId>));
    if (q >= quads) return;
    prefetch(edges.ids + q);
    if (product.list.values != nullptr) prefetch(edges.values + q);
  }

  /// Every `step`th of the quads. `ids` holds the first, and is left holding quad `following`.
  __device__ __forceinline__ Total reduce(const Edges& edges, Quads quads, int step, int following,
                                          Quad<NodeId>& ids, const Pack& pack) const {
    Total total;
    if (quads.next >= quads.end) ids = edges.ids[following];
#pragma unroll 1
    for (int q = quads.next; q < quads.end;) {
      Total run;
      const int end = min(quads.end, q + step * (tuning::summation_run / quad));
#pragma unroll 1
      for (; q < end; q += step) {
        const Quad<NodeId> rows = ids;
        ids = edges.ids[q + step < quads.end ? q + step : following];
        add_batch<quad>(
            run, product.x, pack, [&](int b) { return rows.entries[b]; },
            product.list.values != nullptr, [&](int b) { return edges.values[q].entries[b]; });
      }
      total.merge(run);
    }
    // The task tells whether there were any, so the compiler may drop the count.
    total.present = 0;
    return total;
  }
};

template <class Op, class Pack, class Scalar>
void run_tasks_in_packs(const char* label, const Kokkos::Cuda& exec,
                        const Product<Scalar>& product) {
  const int packs = ceil_div(static_cast<int>(product.x.columns), Pack::size);
  // Tiles of rows that start in mid-line would each read the lines that they share.
  const bool tiled = product.x.rows_aligned_to(tuning::tile_bytes);
  const int lanes =
      min(power_of_two_from(packs), tiled ? tuning::tile_bytes / pack_bytes : warp_size);
  const auto& list = product.list;
  using Kernel = WarpTaskKernel<Op, Pack, Scalar>;
  const std::int64_t blocks =
      list.wide_batches +
      ceil_div<std::int64_t>(list.batch_count - list.wide_batches, Kernel::warps);
  run_blocks(label, exec, blocks, ceil_div(packs, lanes), 0,
             Kernel{product, highest_bit(lanes), product.y.rows_aligned_to(pack_bytes)});
}

/// Rows that row_pitch does not pad are read an element at a time. Others must suit AlignedPack.
template <class Scalar>
bool is_read_in_packs(const MatrixRef<const Scalar>& x) {
  return x.columns * sizeof(Scalar) > pack_bytes / 2;
}

template <class Scalar>
void run_tasks_in_warps(const char* label, const Kokkos::Cuda& exec,
                        const Product<Scalar>& product) {
  const auto with = [&](auto op) {
    using Op = decltype(op);
    if (is_read_in_packs(product.x)) {
      run_tasks_in_packs<Op, AlignedPack<Scalar>>(label, exec, product);
    } else {
      run_tasks_in_packs<Op, SpreadPack<Scalar, 1>>(label, exec, product);
    }
  };
  product.take_max ? with(MaxOf()) : with(SumOf());
}

}  // namespace hopfuse::detail
