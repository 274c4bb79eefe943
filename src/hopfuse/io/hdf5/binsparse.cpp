#include "hopfuse/io/hdf5/binsparse.hpp"

#include <nlohmann/json.hpp>

#include "hopfuse/core/error.hpp"

namespace hopfuse::detail::hdf5 {

BinsparseHeader parse_binsparse(const std::string& json) {
  try {
    const auto parsed = nlohmann::json::parse(json);
    const auto& header = parsed.contains("binsparse") ? parsed.at("binsparse") : parsed;
    return {header.at("format").get<std::string>(),
            header.at("shape").get<std::vector<std::int64_t>>(),
            header.contains("data_types") ? header.at("data_types").value("values", "") : "",
            header.value("structure", "")};
  } catch (const nlohmann::json::exception& error) {
    fail("the attribute binsparse is malformed: ", error.what());
  }
}

}  // namespace hopfuse::detail::hdf5
