#pragma once

#include "hopfuse/io/output_file.hpp"
#include "hopfuse/io/read.hpp"
#include "hopfuse/io/roots.hpp"
#include "hopfuse/io/triples.hpp"
