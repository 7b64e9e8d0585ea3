// What `check` runs: a model, its calls, and the results that they must give.
#pragma once

#include "native/command/commands.h"

namespace sylvite::command {

struct Call {
  NamedTensors inputs, expected;
};

/// The calls run in order on one instance.
struct Case {
  std::string title;
  std::unique_ptr<Graph> graph;
  std::vector<Call> calls{};
  bool is_from_reference = true;  ///< Whether the evaluator gave the expected results.
};

/// A folder of ONNX test data is several cases if its data decides a rank or an axis.
std::vector<Case> cases_of(const Arguments& arguments);

}  // namespace sylvite::command
