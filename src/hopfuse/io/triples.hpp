#pragma once

#include "hopfuse/graph/knowledge_graph.hpp"

namespace hopfuse {

/// Reads train.txt, and valid.txt and test.txt if they are there, each plain or as NAME.txt.gz.
/// Throws Error with the file and the line.
KnowledgeGraph read_triples(const std::string& folder);

}  // namespace hopfuse
