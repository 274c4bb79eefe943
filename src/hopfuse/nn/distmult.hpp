#pragma once
// DistMult's scores for a batch of triples, and their gradients. The items of a batch are its
// heads, then its tails, then a pool of negatives. Query q is item q times its relation, and its
// answer is the other end of its triple.

#include "hopfuse/core/entries.hpp"
#include "hopfuse/nn/lanes.hpp"
#include "hopfuse/nn/parameters.hpp"

namespace hopfuse::nn {

struct DistMult {
  int triples;
  int pool;
  /// Of the pool, those that one query meets.
  int negatives;
  /// Each item's entity.
  const NodeId* entities;
  const NodeId* relation_ids;
  detail::MatrixRef<float> relations;
  detail::MatrixRef<float> items;
  detail::MatrixRef<float> queries;
  /// A column for each of the pool, and a last one for the answer.
  detail::MatrixRef<float> scores;

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t answer(std::int64_t q) const {
    return q < triples ? q + triples : q - triples;
  }
  KOKKOS_FORCEINLINE_FUNCTION const float* relation(std::int64_t q) const {
    return relations.row(relation_ids[q < triples ? q : q - triples]);
  }
};

struct FormQueries : DistMult {
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t q, std::int64_t c) const {
    queries.row(q)[c] = items.row(q)[c] * relation(q)[c];
  }
};

/// Scores the answer, and leaves out the negatives that the query does not meet or that are its
/// answer. The pool is in random order, so a run of it is a random choice.
struct ScoreAnswers : DistMult {
  template <class Lanes>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lanes& lanes, std::int64_t q) const {
    const float* const query = queries.row(q);
    const float* const right = items.row(answer(q));
    const NodeId entity = entities[answer(q)];
    const NodeId* const candidates = entities + 2 * triples;
    float* const row = scores.row(q);
    const float score =
        lanes.sum(static_cast<int>(items.columns), [&](int c) { return query[c] * right[c]; });
    const auto first = static_cast<int>(q * negatives % pool);
    lanes.each(pool, [&](int j) {
      const bool is_met = (j >= first ? j - first : j - first + pool) < negatives;
      row[j] = is_met & (candidates[j] != entity) ? row[j] : -INFINITY;
    });
    lanes.once([&] { row[pool] = score; });
  }
};

/// From the gradients of the scores, and of the queries through the pool, to those of each triple's
/// two items and its relation.
struct SpreadGradients : DistMult {
  detail::MatrixRef<float> grad_queries;
  detail::MatrixRef<float> grad_items;
  detail::MatrixRef<float> grad_relations;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t h, std::int64_t c) const {
    const std::int64_t t = h + triples;
    const float both = scores.row(h)[pool] + scores.row(t)[pool];
    const float head = items.row(h)[c];
    const float tail = items.row(t)[c];
    const float from_head = grad_queries.row(h)[c];
    const float from_tail = grad_queries.row(t)[c];
    const float r = relation(h)[c];
    grad_items.row(h)[c] = r * (from_head + both * tail);
    grad_items.row(t)[c] = r * (from_tail + both * head);
    grad_relations.row(h)[c] = from_head * head + from_tail * tail + both * head * tail;
  }
};

}  // namespace hopfuse::nn
