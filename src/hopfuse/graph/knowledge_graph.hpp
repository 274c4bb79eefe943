#pragma once

#include <string>
#include <vector>

#include "hopfuse/core/types.hpp"

namespace hopfuse {

/// One fact, by the numbers of its entities and its relation.
struct Triple {
  NodeId head;
  std::int32_t relation;
  NodeId tail;
};

/// Entities and relations are numbered in order of appearance, through train, valid and test.
struct KnowledgeGraph {
  std::vector<std::string> entities;
  std::vector<std::string> relations;
  std::vector<Triple> train;
  std::vector<Triple> valid;
  std::vector<Triple> test;
};

}  // namespace hopfuse
