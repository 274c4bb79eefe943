#pragma once
// A knowledge graph's triples: checking them, and ranking their answers.

#include "hopfuse/nn/trainer.hpp"

namespace hopfuse::nn {

using SplitTriples = std::array<std::vector<Triple>, 3>;

/// Throws Error for an entity or a relation out of range.
void check_triples(const SplitTriples& triples, NodeId entities, std::int64_t relations);

/// The true answers of every split, which a filtered rank leaves out.
class KnownAnswers {
 public:
  explicit KnownAnswers(const SplitTriples& triples);

  /// Appends the distinct tails of (entity, relation), or with `backwards` its heads.
  void append(NodeId entity, std::int32_t relation, bool backwards,
              std::vector<NodeId>& answers) const;

 private:
  /// Sorted, with the query's entity first.
  std::array<std::vector<std::array<std::int32_t, 3>>, 2> by_direction_;
};

/// Filtered ranks over the head and the tail query of each triple. A tie takes the mean rank.
template <class Exec>
Scores rank_triples(const Exec& exec, const Matrix<Exec>& entities, const Matrix<Exec>& relations,
                    const std::vector<Triple>& triples, const KnownAnswers& known);

}  // namespace hopfuse::nn
