// Knowledge-graph completion: trainable embeddings, a nested-mean encoder and DistMult.

#include "hopfuse/core/transfer.hpp"
#include "hopfuse/nn/distmult.hpp"
#include "hopfuse/nn/encoder.hpp"
#include "hopfuse/nn/model.hpp"
#include "hopfuse/nn/ranking.hpp"
#include "hopfuse/nn/rows.hpp"
#include "hopfuse/sample/vertices.hpp"

namespace hopfuse::nn {
namespace {

using namespace detail;

/// However few negatives a query meets, the batch draws them from so many.
constexpr int least_pool = 1024;
enum Place : int { first_layer, second_layer, entity_table, relation_table };

struct ChooseItems {
  Batches batches;
  int pool;
  NodeId entity_count;
  const Triple* triples;
  Step* step;
  NodeId* entities;
  NodeId* relations;
  int* labels;
  int* counts;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t i) const {
    const int size = batches.size;
    if (i == 0) counts[2] = 2 * size + pool;
    if (i >= size) {
      const RandomPermutation shuffle{RandomStream(step->second_seed), entity_count};
      entities[size + i] = static_cast<NodeId>(shuffle(i - size));
      return;
    }
    const Batches::Choice choice = batches(*step, i);
    const Triple triple = triples[choice.example];
    entities[i] = triple.head;
    entities[size + i] = triple.tail;
    relations[i] = triple.relation;
    labels[i] = labels[size + i] = choice.is_padding ? -1 : pool;
  }
};

/// The places past the distinct entities repeat those, and get no gradient.
template <class Exec>
void fill_padding(const Exec& exec, const Array<NodeId, Exec>& distinct, const int* count) {
  parallel_for(
      "hopfuse::fill_padding", exec, static_cast<std::int64_t>(distinct.size()),
      KOKKOS_LAMBDA(std::int64_t i) {
        if (i >= *count) distinct(i) = distinct(i % *count);
      });
}

/// to += from, or without `from` to = 0.
template <class Exec>
void add_or_clear(const Exec& exec, const MatrixRef<float>& to, const MatrixRef<float>& from) {
  for_each_entry(
      "hopfuse::add_matrix", exec, to.rows, to.columns,
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t c) {
        to.row(i)[c] = from.data != nullptr ? to.row(i)[c] + from.row(i)[c] : 0;
      });
}

std::vector<ParameterShape> shapes_of(const Recipe& r) {
  const double spread = r.loss == Loss::logistic ? 1 : 0.1;
  return {linear_shape("layer1", 2 * r.hidden, r.hidden, 2 * r.hidden),
          linear_shape("layer2", r.hidden, r.hidden, r.hidden),
          {"entities", r.inputs, r.hidden, spread, true, true, true},
          {"relations", r.outputs, r.hidden, spread, true, true, true}};
}

template <class Exec>
class Kg : public Model<Exec> {
 public:
  using Space = typename Exec::memory_space;

  Kg(const Exec& exec, const Facts<Space>& facts, const Recipe& r)
      : Model<Exec>(exec, r, shapes_of(r)),
        facts_(facts),
        batches_(static_cast<std::int64_t>(facts.triples[0].size()), r),
        width_(r.hidden),
        pool_(static_cast<int>(min<std::int64_t>(r.inputs, max(r.negatives, least_pool)))),
        item_count_(2 * batches_.size + pool_) {}

  std::int64_t steps_per_epoch() const override { return batches_.per_epoch(); }

  void start_training(const Exec& exec) override {
    require(batches_.examples > 0, "there is no triple to train on");
    const Recipe& r = this->recipe;
    const std::int64_t size = batches_.size;
    const std::int64_t rows = min<std::int64_t>(item_count_, r.inputs);
    const auto ids = [&](std::int64_t count) { return allocate<NodeId*>(exec, "batch", count); };
    const auto matrix = [&](std::int64_t count, std::int64_t columns) {
      return make_features<float>(exec, "a layer", count, columns);
    };
    triples_ = to_array(exec, "triples", facts_.triples[0]);
    for (Slot& slot : slots_)
      slot = {ids(item_count_), ids(size), ids(2 * size), ids(rows), ids(item_count_), ids(3)};
    samples_ = make_samples(exec, rows, r.fanouts);
    used_entities_ = {exec, r.inputs, rows + static_cast<std::int64_t>(leaves().size()),
                      slot_count};
    used_relations_ = {exec, r.outputs, size, slot_count};
    numbers_ = ids(item_count_);
    table_ = allocate<Vertices::Entry*>(exec, "batch", Vertices::table_size(item_count_));
    scan_ = allocate<std::int64_t*>(exec, "batch", max_teams_in_turn);
    layers_ = {exec, this->parameters[first_layer], this->parameters[second_layer], rows, true};
    input_ = make_linear_input(exec, rows, 2 * width_);
    grad_input_ = matrix(rows, 2 * width_);
    encoded_ = matrix(rows, width_);
    items_ = matrix(item_count_, width_);
    grad_items_ = matrix(item_count_, width_);
    queries_ = matrix(2 * size, width_);
    grad_queries_ = matrix(2 * size, width_);
    grad_relations_ = matrix(size, width_);
    scores_ = matrix(2 * size, pool_ + 1);
    this->losses = allocate<double*>(exec, "losses", 2 * size);
  }

  void prepare(const Exec& exec, int slot) override {
    const Slot& batch = slots_[slot];
    parallel_for("hopfuse::choose_batch", exec, batches_.size + pool_,
                 ChooseItems{batches_, pool_, facts_.graph.num_nodes(), triples_.data(),
                             this->step(slot), batch.entities.data(), batch.relations.data(),
                             batch.labels.data(), batch.counts.data()});
    number_vertices(Launcher<Exec>(exec, KernelPath::fastest),
                    {{},
                     0,
                     batch.entities.data(),
                     nullptr,
                     table_.data(),
                     nullptr,
                     numbers_.data(),
                     batch.places.data(),
                     batch.distinct.data(),
                     nullptr,
                     batch.counts.data()},
                    item_count_, scan_.data());
    fill_padding(exec, batch.distinct, batch.counts.data() + 1);
    sample(exec, facts_.graph, batch.distinct, samples_, options_of(slot).selection());
    used_entities_.clear(exec, slot);
    used_entities_.add(exec, slot, batch.distinct);
    used_entities_.add(exec, slot, leaves());
    used_relations_.clear(exec, slot);
    used_relations_.add(exec, slot, batch.relations);
  }

  void learn(const Exec& exec, int slot) override {
    const Slot& batch = slots_[slot];
    const Dropout drop = this->dropout_of(slot, 0);
    encode(exec, layers_, batch.distinct, options_of(slot), input_, encoded_);
    CopyRows<float>{ref(items_), ref(encoded_).as_const(), batch.places.data()}.run(exec);
    if (drop.rate > 0) dropout(exec, drop, items_, items_);
    score_and_spread(exec, slot);
    if (drop.rate > 0) dropout(exec, drop, grad_items_, grad_items_);
    // The encodings have served, and make room for their gradient.
    add_or_clear(exec, ref(encoded_), {});
    AddRows{ref(encoded_), ref(grad_items_), batch.places.data()}.run(exec);
    layers_.backward(exec, input_, encoded_, {}, grad_input_);
    const Matrix<Exec> grad_own = columns_of(grad_input_, width_, width_);
    const Matrix<Exec>& gradient = this->parameters[entity_table].gradient;
    if (is_residual()) add_or_clear(exec, ref(grad_own), ref(encoded_));
    AddRows{ref(gradient), ref(grad_own), batch.distinct.data()}.run(exec);
    sample_aggregate_backward(exec, facts_.graph, columns_of(grad_input_, 0, width_),
                              batch.distinct, gradient, options_of(slot));
  }

  void update(const Exec& exec, int slot) override {
    Model<Exec>::update(exec, slot);
    this->parameters.update_rows(exec, entity_table, used_entities_.list(slot), this->recipe.adam,
                                 this->step(slot));
    this->parameters.update_rows(exec, relation_table, used_relations_.list(slot),
                                 this->recipe.adam, this->step(slot));
  }

  Matrix<Exec> predict(const Exec& exec) override {
    const NodeId nodes = facts_.graph.num_nodes();
    const std::int64_t run = rows_to_predict_at_once(nodes, 3 * width_);
    const Matrix<Exec> encoded = make_features<float>(exec, "embeddings", nodes, width_);
    const Matrix<Exec> input = make_linear_input(exec, run, 2 * width_);
    const Perceptron<Exec> layers(exec, this->parameters[first_layer],
                                  this->parameters[second_layer], run, false);
    this->for_runs_of_nodes(
        exec, 0, nodes, ceil_div<std::int64_t>(nodes, max<std::int64_t>(run, 1)),
        [&](std::int64_t first, const auto& roots) {
          encode(exec, layers, roots, options_with(this->evaluation_seed()),
                 rows_of(input, 0, roots.size()), rows_of(encoded, first, roots.size()));
        });
    return encoded;
  }

  Scores evaluate(const Exec& exec, const Matrix<Exec>& predicted, Split split) override {
    if (!known_) known_.emplace(facts_.triples);
    return rank_triples(exec, predicted, this->parameters[relation_table].value,
                        facts_.triples[static_cast<int>(split)], *known_);
  }

 private:
  struct Slot {
    /// For each item.
    Array<NodeId, Exec> entities;
    Array<NodeId, Exec> relations;
    Array<int, Exec> labels;
    Array<NodeId, Exec> distinct;
    /// For each item, its place among the distinct entities.
    Array<NodeId, Exec> places;
    /// As a Block's.
    Array<int, Exec> counts;
  };

  static MatrixRef<float> ref(const Matrix<Exec>& matrix) { return matrix_ref<float>(matrix); }
  bool is_residual() const { return this->recipe.loss == Loss::cross_entropy; }
  auto leaves() const { return samples_.hops[this->recipe.fanouts.size() - 1]; }
  AggregateOptions options_with(const Seed& seed) const {
    return this->mean_over(this->recipe.selection(this->recipe.fanouts, seed));
  }
  AggregateOptions options_of(int slot) const {
    return options_with(this->seed_at(&this->step(slot)->seed));
  }

  template <class Roots>
  void encode(const Exec& exec, const Perceptron<Exec>& layers, const Roots& roots,
              const AggregateOptions& options, const Matrix<Exec>& input,
              const Matrix<Exec>& encoded) const {
    const Matrix<Exec>& x = this->parameters[entity_table].value;
    sample_aggregate(exec, facts_.graph, x, roots, copy_own_rows(exec, x, roots.data(), input),
                     options);
    layers.forward(exec, input, encoded);
    if (is_residual()) add_or_clear(exec, ref(encoded), ref(columns_of(input, width_, width_)));
  }

  /// From the items to the loss, and back to the gradients of the items and the relations.
  void score_and_spread(const Exec& exec, int slot) const {
    const Slot& batch = slots_[slot];
    const std::int64_t query_count = 2 * batches_.size;
    const Parameter<Exec>& relations = this->parameters[relation_table];
    const DistMult batch_of{batches_.size,
                            pool_,
                            min(this->recipe.negatives, pool_),
                            batch.entities.data(),
                            batch.relations.data(),
                            ref(relations.value),
                            ref(items_),
                            ref(queries_),
                            ref(scores_)};
    const Matrix<Exec> pool = rows_of(items_, query_count, pool_);
    const Matrix<Exec> pool_scores = columns_of(scores_, 0, pool_);
    for_each_entry("hopfuse::form_queries", exec, query_count, width_, FormQueries{batch_of});
    gemm(exec, Transpose::second, queries_, pool, pool_scores);
    for_each_row("hopfuse::score_answers", exec, query_count, ScoreAnswers{batch_of});
    loss_and_gradient(exec, this->recipe.loss, scores_,
                      {batch.labels.data(), this->step(slot), this->losses.data(), 2});
    gemm(exec, Transpose::neither, pool_scores, pool, grad_queries_);
    gemm(exec, Transpose::first, pool_scores, queries_, rows_of(grad_items_, query_count, pool_));
    for_each_entry(
        "hopfuse::spread_gradients", exec, batches_.size, width_,
        SpreadGradients{batch_of, ref(grad_queries_), ref(grad_items_), ref(grad_relations_)});
    AddRows{ref(relations.gradient), ref(grad_relations_), batch.relations.data()}.run(exec);
  }

  const Facts<Space> facts_;
  const Batches batches_;
  const std::int64_t width_;
  const int pool_;
  const int item_count_;
  std::optional<KnownAnswers> known_;

  Array<Triple, Exec> triples_;
  std::array<Slot, slot_count> slots_;
  Samples<Space> samples_;
  UsedRows<Exec> used_entities_;
  UsedRows<Exec> used_relations_;
  Array<NodeId, Exec> numbers_;
  Array<Vertices::Entry, Exec> table_;
  Array<std::int64_t, Exec> scan_;

  Perceptron<Exec> layers_;
  Matrix<Exec> input_;
  Matrix<Exec> grad_input_;
  Matrix<Exec> encoded_;
  Matrix<Exec> items_;
  Matrix<Exec> grad_items_;
  Matrix<Exec> queries_;
  Matrix<Exec> grad_queries_;
  Matrix<Exec> grad_relations_;
  Matrix<Exec> scores_;
};

}  // namespace

template <class Exec>
ModelPointer<Exec> make_model(const Exec& exec, const Facts<typename Exec::memory_space>& facts,
                              Recipe recipe) {
  require(recipe.model == ModelKind::kg, "only kg learns from triples");
  const NodeId entities = facts.graph.num_nodes();
  require(entities > 0 && facts.graph.num_sources() == entities,
          "kg needs a square graph with an entity");
  require(recipe.inputs == 0 || (recipe.inputs == entities && recipe.outputs == facts.relations),
          "the model has ", recipe.inputs, " entities and ", recipe.outputs,
          " relations, but the data has ", entities, " and ", facts.relations);
  check_triples(facts.triples, entities, facts.relations);
  recipe.inputs = entities;
  recipe.outputs = facts.relations;
  return std::make_unique<Kg<Exec>>(exec, facts, recipe);
}

#define HOPFUSE_INSTANTIATE(Exec) \
  template ModelPointer<Exec> make_model(const Exec&, const Facts<Exec::memory_space>&, Recipe);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::nn
