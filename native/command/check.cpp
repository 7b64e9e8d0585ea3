// check: runs models on every target, and finds where one first differs from the evaluator.
#include <algorithm>
#include <iostream>

#include "engine/eval/compare.h"
#include "engine/eval/evaluate.h"
#include "engine/ir/format.h"
#include "engine/passes/head.h"
#include "native/command/cases.h"
#include "native/system/peer.h"

namespace sylvite::command {
namespace {

/// As a share of an output's largest value: some roundings of the type, or what a deep network makes of float32's.
double default_tolerance(Element element) {
  return element == Element::bfloat16 ? 4e-2 : element == Element::float16 ? 5e-3 : 1e-4;
}

struct Verdict {
  double error = 0;
  std::string fault{};  ///< Empty if the results agree.
};

class Checker {
 public:
  Checker(const Arguments& arguments, const std::string& target) : arguments_(arguments), target_(target) {}

  /// Prints the target's line of the table. Gives whether it agrees.
  [[nodiscard]] bool check(const Case& model) const {
    const bool needs_bits = arguments_.is_exact && model.is_from_reference;
    const std::unique_ptr<Model> loaded = load_graph(*model.graph);
    double worst = 0;
    for (const Call& call : model.calls) {
      const Verdict verdict = judge(loaded->run(call.inputs), call.expected, needs_bits);
      worst = std::max(worst, verdict.error);
      if (verdict.fault.empty()) continue;
      print("DIFFERS", model.calls.size() > 1 ? formatted("in call {}, {}", &call - model.calls.data(), verdict.fault)
                                              : verdict.fault);
      if (target_ != "reference") print("", first_difference(*model.graph, call.inputs));
      return false;
    }
    print("agrees", worst == 0 ? "identical bits" : formatted("error {:.2g}", worst));
    return true;
  }

  void print(std::string_view result, const std::string& detail) const {
    std::cout << formatted("  {:<10} {:<8} {}\n", result.empty() ? "" : target_, result, detail) << std::flush;
  }

 private:
  [[nodiscard]] std::unique_ptr<Model> load_graph(const Graph& graph) const {
    return target_ == "reference" ? load_reference(graph)
                                  : load_build(Build(graph, arguments_.options(target_)), arguments_.threads);
  }

  [[nodiscard]] Verdict judge(const NamedTensors& results, const NamedTensors& expected, bool needs_bits) const {
    Verdict verdict;
    for (const auto& [name, wanted] : expected) {
      const Difference found = difference(results.at(name), wanted);
      const double allowed = arguments_.tolerance > 0 ? arguments_.tolerance : default_tolerance(wanted.element());
      verdict.error = std::max(verdict.error, found.error);
      if (found.error > (needs_bits ? 0 : allowed))
        return {found.error, formatted("output {} has error {:.2g}: {}", quote(name), found.error, found.text)};
    }
    return verdict;
  }

  /// Halves the graph's length until one node makes the difference. If that is a branch, it goes on inside.
  [[nodiscard]] std::string first_difference(const Graph& graph, const NamedTensors& inputs) const {
    const auto differs = [&](size_t count) {
      const std::unique_ptr<Graph> head = head_of(graph, count);
      return !judge(load_graph(*head)->run(inputs), evaluate(*head, inputs), arguments_.is_exact).fault.empty();
    };
    size_t agreeing = 0;
    size_t differing = graph.body.nodes.size();
    if (!differs(differing)) return "the target agrees with the evaluator, so no one node is at fault";
    while (differing - agreeing > 1) {
      const size_t middle = (agreeing + differing) / 2;
      (differs(middle) ? differing : agreeing) = middle;
    }
    const Node& node = *graph.body.nodes[agreeing];
    if (node.op == Op::if_else) return first_difference(*with_branch_taken(graph, agreeing, inputs), inputs);
    return formatted("the first node that differs: {}",
                     located(node, formatted("{} gives {}", node.op == Op::call ? node.attributes.text : name_of(node),
                                             joined(node.types))));
  }

  const Arguments& arguments_;
  const std::string& target_;
};

}  // namespace

void check(const Arguments& arguments) {
  std::vector<std::string> all{"reference"};
  for (const TargetTraits& target : targets()) {
    if (chosen_target(target.name).name == target.name) all.push_back(target.name);
  }
  size_t failures = 0;
  size_t passes = 0;
  Arguments one = arguments;
  for (const Path& path : arguments.models) {
    one.model = path;
    for (const Case& model : cases_of(one)) {
      std::cout << model.title << '\n';
      for (const std::string& target : arguments.targets.empty() ? all : arguments.targets) {
        if (target == "reference" && model.is_from_reference) continue;
        const Checker checker(arguments, target);
        try {
          ++(checker.check(model) ? passes : failures);
        } catch (const Unavailable& error) {
          checker.print("NOT RUN", error.what());
          failures += arguments.targets.empty() ? 0 : 1;
        } catch (const Error& error) {
          checker.print("FAILS", error.what());
          ++failures;
        }
      }
    }
  }
  if (failures > 0) fail("{} of {} did not pass", failures, counted(failures + passes, "check"));
  if (passes == 0) fail("nothing was checked; the evaluator needs another target, or test data, to compare with");
}

}  // namespace sylvite::command
