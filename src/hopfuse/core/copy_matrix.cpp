#include "hopfuse/core/copy_matrix.hpp"

#include "hopfuse/core/entries.hpp"

namespace hopfuse::detail {
namespace {

template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool is_column_major(const MatrixRef<T>& matrix) {
  return matrix.row_stride < matrix.column_stride;
}

/// A team takes a tile at a time through scratch memory, so that each matrix is walked in its own
/// order.
template <class T>
struct CopyTiles {
  static constexpr int entry_bits = 11;
  static constexpr int widest_bits = 5;
  static constexpr int per_lane = 8;
  static constexpr int lanes = (1 << entry_bits) / per_lane;

  MatrixRef<T> to;
  MatrixRef<const T> from;
  bool adds;
  int column_bits = min(bits_for(to.columns), int{widest_bits});
  int row_bits = entry_bits - column_bits;
  std::int64_t across = ceil_div<std::int64_t>(to.columns, 1 << column_bits);
  std::int64_t tiles = across * ceil_div<std::int64_t>(to.rows, 1 << row_bits);

  /// An odd pitch keeps a column's entries in different banks.
  KOKKOS_FORCEINLINE_FUNCTION int pitch() const { return (1 << column_bits) + 1; }
  std::int64_t scratch_bytes() const { return (pitch() << row_bits) * std::int64_t{sizeof(T)}; }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const TeamPlace& place) const {
    for (std::int64_t tile = place.index; tile < tiles; tile += place.count) {
      const MatrixRef<T> target = tile_of(to, tile);
      const MatrixRef<const T> source = tile_of(from, tile);
      T* const held = reinterpret_cast<T*>(place.scratch);
      move_entries(
          team, source, [&](int i, int c) { return source(i, c); },
          [&](int i, int c, T value) { held[i * pitch() + c] = value; });
      move_entries(
          team, target, [&](int i, int c) { return joined(target(i, c), held[i * pitch() + c]); },
          [&](int i, int c, T value) { target(i, c) = value; });
    }
  }

 private:
  template <class U>
  KOKKOS_FORCEINLINE_FUNCTION MatrixRef<U> tile_of(const MatrixRef<U>& matrix,
                                                   std::int64_t tile) const {
    const std::int64_t row = tile / across << row_bits;
    const std::int64_t column = tile % across << column_bits;
    return {&matrix(row, column), min<std::int64_t>(matrix.rows - row, 1 << row_bits),
            min<std::int64_t>(matrix.columns - column, 1 << column_bits), matrix.row_stride,
            matrix.column_stride};
  }

  KOKKOS_FORCEINLINE_FUNCTION T joined(const T& old, T value) const {
    return adds ? static_cast<T>(old + value) : value;
  }

  template <class U, class Read, class Write>
  KOKKOS_FORCEINLINE_FUNCTION void move_entries(const SoloTeam& /*team*/, const MatrixRef<U>& tile,
                                                const Read& read, const Write& write) const {
    if (is_column_major(tile)) {
      for (int c = 0; c < tile.columns; ++c) {
        for (int i = 0; i < tile.rows; ++i) write(i, c, read(i, c));
      }
    } else {
      for (int i = 0; i < tile.rows; ++i) {
        for (int c = 0; c < tile.columns; ++c) write(i, c, read(i, c));
      }
    }
  }

  /// In the order of `tile`. A lane's reads are all issued before its writes.
  template <class Team, class U, class Read, class Write>
  KOKKOS_FORCEINLINE_FUNCTION void move_entries(const Team& team, const MatrixRef<U>& tile,
                                                const Read& read, const Write& write) const {
    const bool down = is_column_major(tile);
    const int inner_bits = down ? row_bits : column_bits;
    team.for_each(lanes, [&](int lane) {
      const auto each = [&](const auto& use) {
        HOPFUSE_UNROLL
        for (int k = 0; k < per_lane; ++k) {
          const int outer = (lane + k * lanes) >> inner_bits;
          const int inner = (lane + k * lanes) & ((1 << inner_bits) - 1);
          const int i = down ? inner : outer;
          const int c = down ? outer : inner;
          if (i < tile.rows && c < tile.columns) use(k, i, c);
        }
      };
      T values[per_lane] = {};
      each([&](int k, int i, int c) { values[k] = read(i, c); });
      each([&](int k, int i, int c) { write(i, c, values[k]); });
    });
    team.barrier();
  }
};

}  // namespace

template <class Exec, class T>
void copy_matrix(const Launcher<Exec>& launcher, const MatrixRef<T>& to,
                 const MatrixRef<const T>& from, bool adds) {
  if (to.empty()) return;
  if (!adds && !is_column_major(to) && !is_column_major(from)) {
    return CopyRows<T>{to, from, nullptr}.run(launcher.exec);
  }
  const CopyTiles<T> kernel{to, from, adds};
  launcher.teams("hopfuse::copy_matrix", min<std::int64_t>(kernel.tiles, 1 << 24),
                 kernel.scratch_bytes(), kernel);
}

#define HOPFUSE_INSTANTIATE_TYPE(Exec, T)                                                          \
  template void copy_matrix(const Launcher<Exec>&, const MatrixRef<T>&, const MatrixRef<const T>&, \
                            bool);
#define HOPFUSE_INSTANTIATE(Exec) HOPFUSE_FOR_EACH_FEATURE_TYPE(HOPFUSE_INSTANTIATE_TYPE, Exec)
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::detail
