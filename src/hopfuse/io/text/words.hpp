#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>

namespace hopfuse::detail {

inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

inline bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

/// A column's name without its case, spaces and punctuation: "Node ID" and "node_id" are alike.
inline std::string column_key(std::string_view name) {
  std::string key = lower_case(name);
  const auto is_filler = [](char c) {
    return std::string_view(" _-.:#").find(c) != std::string_view::npos;
  };
  key.erase(std::remove_if(key.begin(), key.end(), is_filler), key.end());
  return key;
}

inline bool names_a_time(std::string_view column) {
  return is_one_of(column_key(column), {"time", "timestamp", "date", "datetime", "ts"});
}

}  // namespace hopfuse::detail
