#include "cli/flag_values.hpp"

#include <cmath>

#include "cli/arguments.hpp"
#include "hopfuse/io/text/words.hpp"

namespace cli {

using namespace hopfuse::detail;

std::vector<std::string> split_list(const std::string& list) {
  std::vector<std::string> words;
  for (std::size_t begin = 0; begin <= list.size();) {
    const std::size_t end = std::min(list.find(',', begin), list.size());
    words.push_back(CLI::detail::trim_copy(list.substr(begin, end - begin)));
    begin = end + 1;
  }
  return words;
}

std::size_t parse_size(const std::string& flag, const std::string& text) {
  double number = -1;
  const char* const end = text.data() + text.size();
  const std::string unit = CLI::detail::trim_copy(
      lower_case(std::string(std::from_chars(text.data(), end, number).ptr, end)));
  const std::size_t power = unit.empty() ? 0 : std::string_view("kmgt").find(unit[0]) + 1;
  const std::string rest = unit.substr(power > 0 ? 1 : 0);
  const double bytes = number * std::pow(rest == "ib" ? 1024 : 1000, power);
  require(
      bytes >= 0 && bytes < 0x1p62 && (is_one_of(rest, {"", "b"}) || (power > 0 && rest == "ib")),
      flag, ": '", text, "' is not a size, such as 500MB or 40GiB");
  return static_cast<std::size_t>(bytes);
}

CLI::Option* add_parsed(CLI::App& app, const std::string& flag, const std::string& type,
                        const Setter& set, const std::string& help) {
  return app.add_option_function<std::string>(flag, set, help)->type_name(type);
}

CLI::Option* add_choice(CLI::App& app, const std::string& flag,
                        const std::vector<std::string>& choices, const Setter& set,
                        const std::string& help) {
  const std::string all = listed(choices, "|");
  const auto check_and_set = [=](const std::string& text) {
    const std::string choice = hopfuse::detail::lower_case(text);
    if (std::count(choices.begin(), choices.end(), choice) == 0)
      fail(flag, ": '", text, "' is not one of ", all);
    set(choice);
  };
  return add_parsed(app, flag, all, check_and_set, help);
}

Setter assign_to(std::string& target) {
  return [&target](const std::string& text) { target = text; };
}

}  // namespace cli
