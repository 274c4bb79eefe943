#include "cli/report.hpp"

#include <algorithm>
#include <iomanip>
#include <iostream>

namespace cli {

void print_facts(std::vector<Fact> facts, bool as_json) {
  for (Fact& fact : facts) {
    if (as_json) {
      std::cout << (&fact == facts.data() ? "{\n" : ",\n") << "  \"" << fact.key
                << "\": " << fact.json;
    } else {
      std::replace(fact.key.begin(), fact.key.end(), '_', ' ');
      std::cout << std::left << std::setw(18) << fact.key << fact.text << '\n';
    }
  }
  std::cout << (as_json ? "\n}\n" : "") << std::flush;
  hopfuse::detail::require(std::cout.good(), "cannot write to standard output");
}

}  // namespace cli
