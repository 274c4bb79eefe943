#pragma once

#include "hopfuse/aggregate/sample_aggregate.hpp"
#include "hopfuse/core/error.hpp"
#include "hopfuse/core/features.hpp"
#include "hopfuse/core/workspace.hpp"
#include "hopfuse/graph/from_edges.hpp"
#include "hopfuse/graph/generate.hpp"
#include "hopfuse/graph/graph.hpp"
#include "hopfuse/graph/index.hpp"
#include "hopfuse/graph/symmetry.hpp"
#include "hopfuse/propagate/propagation.hpp"
#include "hopfuse/sample/blocks.hpp"
#include "hopfuse/sample/samples.hpp"
