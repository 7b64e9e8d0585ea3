// Helpers for tests of graphs: seeded random graphs and inputs, and comparing results.
#pragma once

#include <gtest/gtest.h>

#include <random>

#include "engine/eval/evaluate.h"
#include "engine/ir/text.h"

namespace sylvite::testing {

/// The text form without its first line.
inline std::unique_ptr<Graph> graph_of(const std::string& text) { return parse("sylvite 1\n" + text); }

/// A graph over the sizes `n` and `m`, from most kinds of node. Its values stay small and well conditioned.
std::unique_ptr<Graph> random_graph(unsigned seed);

/// Small multiples of 1/4, so that sums are exact in any order.
Tensor random_tensor(std::mt19937& random, Element element, const Ints& shape);
NamedTensors random_inputs(const Graph& graph, unsigned seed, const Bindings& sizes = {});

/// Floats may differ by `tolerance` times the largest expected number or 1. Any NaN equals any other.
::testing::AssertionResult agree(const NamedTensors& results, const NamedTensors& expected, double tolerance = 0);

/// The message of the Error that `action` throws.
std::string error_from(const std::function<void()>& action);

}  // namespace sylvite::testing

#define EXPECT_ERROR(statement, part)                                               \
  do {                                                                              \
    const std::string message = sylvite::testing::error_from([&] { statement; });   \
    EXPECT_NE(message.find(part), std::string::npos) << "the message: " << message; \
  } while (false)
