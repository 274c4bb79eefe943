#include "hopfuse/nn/ranking.hpp"

#include "hopfuse/core/entries.hpp"
#include "hopfuse/core/search.hpp"
#include "hopfuse/core/transfer.hpp"
#include "hopfuse/graph/from_edges.hpp"
#include "hopfuse/nn/lanes.hpp"

namespace hopfuse::nn {
namespace {

using namespace detail;

/// The scores that are held at once.
constexpr std::int64_t most_scores = std::int64_t{1} << 26;

/// A query is a triple whose tail is asked for.
struct Rank {
  const Triple* queries;
  const EdgeId* starts;
  const NodeId* known;
  MatrixRef<float> scores;
  double* ranks;

  template <class Lanes>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lanes& lanes, std::int64_t q) const {
    const float* const row = scores.row(q);
    const float own = row[queries[q].tail];
    // In halves. A NaN counts against the answer.
    const auto ahead = [&](int entity) -> std::int64_t {
      return row[entity] == own ? 1 : row[entity] < own ? 0 : 2;
    };
    const std::int64_t all = lanes.sum(static_cast<int>(scores.columns), ahead);
    const std::int64_t filtered = lanes.sum(static_cast<int>(starts[q + 1] - starts[q]),
                                            [&](int j) { return ahead(known[starts[q] + j]); });
    lanes.once([&] { ranks[q] = 1 + static_cast<double>(all - filtered) / 2; });
  }
};

template <class Exec>
void form_queries(const Exec& exec, const Triple* triples, const MatrixRef<float>& entities,
                  const MatrixRef<float>& relations, const MatrixRef<float>& queries) {
  for_each_entry(
      "hopfuse::form_queries", exec, queries.rows, queries.columns,
      KOKKOS_LAMBDA(std::int64_t q, std::int64_t c) {
        queries(q, c) = entities(triples[q].head, c) * relations(triples[q].relation, c);
      });
}

}  // namespace

void check_triples(const SplitTriples& triples, NodeId entities, std::int64_t relations) {
  for (const auto& split : triples) {
    for (const auto& [head, relation, tail] : split) {
      require(is_below(head, entities) && is_below(tail, entities) && relation >= 0 &&
                  relation < relations,
              "there is a triple (", head, ", ", relation, ", ", tail, "), but only ", entities,
              " entities and ", relations, " relations");
    }
  }
}

KnownAnswers::KnownAnswers(const SplitTriples& triples) {
  for (const auto& split : triples) {
    for (const auto& [head, relation, tail] : split) {
      by_direction_[0].push_back({head, relation, tail});
      by_direction_[1].push_back({tail, relation, head});
    }
  }
  for (auto& sorted : by_direction_) {
    std::sort(sorted.begin(), sorted.end());
    sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  }
}

void KnownAnswers::append(NodeId entity, std::int32_t relation, bool backwards,
                          std::vector<NodeId>& answers) const {
  const auto& sorted = by_direction_[backwards ? 1 : 0];
  auto next = std::lower_bound(sorted.begin(), sorted.end(), std::array{entity, relation, 0});
  for (; next != sorted.end() && (*next)[0] == entity && (*next)[1] == relation; ++next)
    answers.push_back((*next)[2]);
}

template <class Exec>
Scores rank_triples(const Exec& exec, const Matrix<Exec>& entities, const Matrix<Exec>& relations,
                    const std::vector<Triple>& triples, const KnownAnswers& known) {
  if (triples.empty()) return {};
  const auto count = static_cast<std::int64_t>(2 * triples.size());
  const auto nodes = static_cast<std::int64_t>(entities.extent(0));
  const std::int64_t run = std::min(count, std::max<std::int64_t>(most_scores / nodes, 64));
  const Matrix<Exec> queries = make_features<float>(exec, "queries", run, entities.extent(1));
  const Matrix<Exec> scores = make_features<float>(exec, "scores", run, nodes);
  const auto ranks = allocate<double*>(exec, "ranks", count);
  for (std::int64_t first = 0; first < count; first += run) {
    const std::int64_t rows = std::min(run, count - first);
    std::vector<Triple> asked;
    std::vector<EdgeId> starts{0};
    std::vector<NodeId> answers;
    for (std::int64_t q = first; q < first + rows; ++q) {
      Triple& query = asked.emplace_back(triples[q / 2]);
      if (q % 2 == 1) std::swap(query.head, query.tail);
      known.append(query.head, query.relation, q % 2 == 1, answers);
      starts.push_back(static_cast<EdgeId>(answers.size()));
    }
    const auto on_device =
        std::tuple(to_array(exec, "queries", asked), to_array(exec, "answers", starts),
                   to_array(exec, "answers", answers));
    form_queries(exec, std::get<0>(on_device).data(), matrix_ref<float>(entities),
                 matrix_ref<float>(relations), matrix_ref<float>(rows_of(queries, 0, rows)));
    gemm(exec, Transpose::second, rows_of(queries, 0, rows), entities, rows_of(scores, 0, rows));
    for_each_row(
        "hopfuse::rank", exec, rows,
        Rank{std::get<0>(on_device).data(), std::get<1>(on_device).data(),
             std::get<2>(on_device).data(), matrix_ref<float>(scores), ranks.data() + first});
    exec.fence();
  }
  Scores means{{"mrr", 0}, {"hits_at_1", 0}, {"hits_at_3", 0}, {"hits_at_10", 0}};
  for (const double rank : to_vector(exec, ranks)) {
    const std::array<double, 4> terms{1 / rank, rank <= 1 ? 1.0 : 0.0, rank <= 3 ? 1.0 : 0.0,
                                      rank <= 10 ? 1.0 : 0.0};
    for (std::size_t i = 0; i < terms.size(); ++i) means[i].second += terms[i];
  }
  for (auto& mean : means) mean.second /= static_cast<double>(count);
  return means;
}

template <class Exec>
Facts<typename Exec::memory_space> facts_of(const Exec& exec, const KnowledgeGraph& knowledge) {
  std::vector<std::pair<NodeId, NodeId>> edges;
  for (const Triple& triple : knowledge.train) {
    edges.emplace_back(triple.head, triple.tail);
    edges.emplace_back(triple.tail, triple.head);
  }
  std::sort(edges.begin(), edges.end());
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  std::vector<NodeId> targets;
  std::vector<NodeId> sources;
  for (const auto& [target, source] : edges) {
    targets.push_back(target);
    sources.push_back(source);
  }
  return {
      graph_from_edges(exec, to_array(exec, "sources", sources), to_array(exec, "targets", targets),
                       static_cast<std::int64_t>(knowledge.entities.size())),
      static_cast<std::int64_t>(knowledge.relations.size()),
      {knowledge.train, knowledge.valid, knowledge.test}};
}

#define HOPFUSE_INSTANTIATE(Exec)                                                     \
  template Scores rank_triples(const Exec&, const Matrix<Exec>&, const Matrix<Exec>&, \
                               const std::vector<Triple>&, const KnownAnswers&);      \
  template Facts<Exec::memory_space> facts_of(const Exec&, const KnowledgeGraph&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::nn
