#include "hopfuse/nn/checkpoint.hpp"

#include "hopfuse/io/hdf5/object.hpp"
#include "hopfuse/io/host.hpp"

namespace hopfuse::nn {
namespace {

using namespace detail;

constexpr std::int64_t format_version = 1;
constexpr const char* format_attribute = "hopfuse_model_format";
constexpr std::int64_t block_entries = 1 << 21;

template <class Exec>
std::array<std::pair<std::string, Matrix<Exec>>, 3> arrays_of(const Parameter<Exec>& parameter) {
  return {{{"/parameters/" + parameter.name, parameter.value},
           {"/adam/mean/" + parameter.name, parameter.mean},
           {"/adam/square/" + parameter.name, parameter.square}}};
}

template <class Read>
auto with_checkpoint(const std::string& path, const Read& read) {
  const hdf5::QuietErrors quiet;
  return at_place(path, [&] {
    const hdf5::Object root = hdf5::Object::open_file(path, false);
    const std::vector<std::int64_t> format = root.integer_attribute(format_attribute);
    require(format.size() == 1, "it is not a checkpoint from hopfuse train");
    require(format[0] == format_version, "it is a checkpoint of format ", format[0],
            ", but this version reads format ", format_version);
    return read(root);
  });
}

template <class Exec>
void read_matrix(const Exec& exec, const hdf5::Object& dataset, const MatrixRef<float>& to) {
  require(dataset.shape() == std::vector{to.rows, to.columns}, dataset.path(), " is not ", to.rows,
          " x ", to.columns, ", as the model's is");
  const std::int64_t step =
      std::clamp<std::int64_t>(block_entries / to.columns, 1, max<std::int64_t>(to.rows, 1));
  std::vector<float> block(step * to.columns);
  for (std::int64_t first = 0; first < to.rows; first += step) {
    const MatrixRef<float> rows = to.row_block(first, step);
    dataset.read({static_cast<hsize_t>(first), 0},
                 {static_cast<hsize_t>(rows.rows), static_cast<hsize_t>(rows.columns)},
                 block.data());
    copy_rows(exec, rows,
              MatrixRef<const float>{block.data(), rows.rows, rows.columns, rows.columns});
  }
}

}  // namespace

template <class Exec>
void write_checkpoint(OutputFile& file, const Trainer<Exec>& trainer) {
  trainer.require_finite();
  file.write_attribute("/", format_attribute, format_version);
  file.write_attribute("/", "steps_done", trainer.steps_done());
  std::vector<std::string> lines;
  for (const auto& [name, value] : settings_of(trainer.recipe()))
    lines.push_back(concat(name, '=', value));
  file.write_strings("/settings", lines);
  for (const Parameter<Exec>& parameter : trainer.parameters()) {
    for (const auto& [name, matrix] : arrays_of(parameter))
      file.write(trainer.instance(), name, matrix);
  }
}

Recipe read_recipe(const std::string& path) {
  return with_checkpoint(path, [](const hdf5::Object& root) {
    Settings settings;
    for (const std::string& line : root.get("/settings").read_strings()) {
      const std::size_t equals = line.find('=');
      require(equals != std::string::npos, "the setting ", in_quotes(line), " has no value");
      settings[line.substr(0, equals)] = line.substr(equals + 1);
    }
    return recipe_of(settings);
  });
}

std::vector<std::string> read_names(const std::string& path, const std::string& dataset) {
  return with_checkpoint(path, [&](const hdf5::Object& root) {
    const auto names = root.find(dataset);
    return names ? names->read_strings() : std::vector<std::string>();
  });
}

template <class Exec>
void load_checkpoint(const std::string& path, Trainer<Exec>& trainer) {
  with_checkpoint(path, [&](const hdf5::Object& root) {
    const std::vector<std::int64_t> steps = root.integer_attribute("steps_done");
    require(steps.size() == 1, "it does not say how many steps were done");
    for (const Parameter<Exec>& parameter : trainer.parameters()) {
      for (const auto& [name, matrix] : arrays_of(parameter)) {
        read_matrix(trainer.instance(), root.get(name), matrix_ref<float>(matrix));
      }
    }
    trainer.set_steps_done(steps[0]);
    trainer.require_finite();
  });
}

#define HOPFUSE_INSTANTIATE(Exec)                                    \
  template void write_checkpoint(OutputFile&, const Trainer<Exec>&); \
  template void load_checkpoint(const std::string&, Trainer<Exec>&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::nn
