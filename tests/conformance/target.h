// The fixture that runs a graph on every instruction set of a target that this machine can run.
#pragma once

#include <sylvite.h>

#include "tests/conformance/settings.h"
#include "tests/support/graphs.h"

namespace sylvite::testing {

class OnTarget : public ::testing::TestWithParam<std::string> {
 protected:
  /// One model for each instruction set up to the processor's best. The last is the one before it again, with two
  /// threads.
  static std::vector<std::unique_ptr<Model>> compiled(const Graph& graph) {
    const TemporaryFolder folder;
    compile(graph, folder.path() / "model", {.target = GetParam()});
    std::vector<std::unique_ptr<Model>> models;
    for (const std::string& isa : chosen_target(GetParam()).isas) {
      setenv("SYLVITE_MAX_ISA", isa.c_str(), 1);
      if (isa != "sse" || graph.is_exact) models.push_back(load(folder.path() / "model"));
    }
    models.push_back(load(folder.path() / "model", 2));
    return models;
  }

  static void expect_as_evaluated(const Graph& graph, const std::vector<NamedTensors>& calls, double tolerance) {
    const auto models = compiled(graph);
    for (const NamedTensors& inputs : calls) {
      const NamedTensors expected = evaluate(graph, inputs);
      std::vector<NamedTensors> results;
      for (const auto& model : models) {
        ASSERT_TRUE(agree(results.emplace_back(model->run(inputs)), expected, tolerance))
            << "call " << &inputs - calls.data();
      }
      ASSERT_TRUE(results.back() == results[results.size() - 2]) << "threads changed the bits";
    }
  }
};

}  // namespace sylvite::testing
