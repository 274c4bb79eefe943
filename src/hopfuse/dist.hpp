#pragma once
// With hopfuse::io, hopfuse/dist/files.hpp reads and writes a partitioned graph's files.

#include "hopfuse/dist/aggregate.hpp"
#include "hopfuse/dist/mpi.hpp"
#include "hopfuse/dist/propagation.hpp"
#include "hopfuse/dist/sample.hpp"
#include "hopfuse/dist/trainer.hpp"
