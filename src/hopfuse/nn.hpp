#pragma once

#include "hopfuse/nn/layers.hpp"
#include "hopfuse/nn/trainer.hpp"
