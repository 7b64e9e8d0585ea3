// The engine's functions for JavaScript. wrapper.js is the other side.
#include <emscripten/bind.h>

#include "engine/eval/evaluate.h"
#include "engine/ir/format.h"
#include "engine/ir/lexer.h"
#include "engine/ir/text.h"
#include "engine/onnx/import.h"
#include "engine/passes/passes.h"
#include "engine/plan/plan.h"
#include "web/engine/outline.h"
#include "web/engine/rules.h"

namespace sylvite::web {
namespace {

using emscripten::val;
using SharedGraph = std::shared_ptr<Graph>;

template <typename... Items>
val list_of(const Items&... items) {
  val list = val::array();
  (list.call<void>("push", items), ...);
  return list;
}

/// A view, which JavaScript must be done with before memory grows.
val view_of(std::span<std::byte> bytes) {
  return val(emscripten::typed_memory_view(bytes.size(), reinterpret_cast<uint8_t*>(bytes.data())));
}

/// `files` is a Map from a file's name to its bytes.
void read_external(const val& files, const std::string& location, int64_t offset, std::span<std::byte> bytes) {
  const val file = files.call<val>("get", location);
  if (file.isUndefined()) fail("its data file {} is missing; give it along with the model", quote(location));
  const auto start = static_cast<double>(offset);
  const double end = start + static_cast<double>(bytes.size());
  if (start < 0 || end > file["length"].as<double>()) fail("its data file {} is truncated", quote(location));
  view_of(bytes).call<void>("set", file.call<val>("subarray", start, end));
}

val read(const std::string& bytes, const val& files) {
  if (Lexer(bytes).peek() == "sylvite") return val(SharedGraph(parse(bytes)));
  return val(SharedGraph(onnx::import_model(bytes, {}, std::bind_front(read_external, files))));
}

val text_of(const Graph& graph, int most_elements) { return val(print(graph, most_elements)); }
val outline_of(const Graph& graph) { return val(outline(graph, false)); }

val passes_of(const Graph& graph, const std::string& rules) {
  std::vector<std::pair<std::string, SharedGraph>> stages;
  optimize(*specialize(graph), parse_rules(rules),
           [&](std::string_view pass, const Graph& current) { stages.emplace_back(pass, specialize(current)); });
  // JavaScript must free what it is given, so it is given nothing until all have succeeded.
  const val list = val::array();
  for (const auto& [pass, after] : stages) list.call<void>("push", list_of(pass, after));
  return list;
}

val plan_of(const Graph& graph, const std::string& rules) {
  const std::unique_ptr<Graph> copy = specialize(graph);
  optimize(*copy, parse_rules(rules));
  const std::string steps = describe(make_plan(*copy, wasm_machine));
  return list_of(steps, outline(*copy, true));
}

/// A tensor is a list of its name, its type, its sizes and its bytes.
val evaluate_on(const Graph& graph, const val& given) {
  NamedTensors inputs;
  for (const val& input : given) {
    const auto sizes = emscripten::vecFromJSArray<double>(input[2]);
    const Tensor tensor(element_named(input[1].as<std::string>()).value(), Ints(sizes.begin(), sizes.end()));
    view_of(tensor.bytes()).call<void>("set", input[3]);
    inputs[input[0].as<std::string>()] = tensor;
  }
  const NamedTensors outputs = evaluate(graph, inputs);
  const val list = val::array();
  for (const std::string& name : graph.output_names) {
    const Tensor& tensor = outputs.at(name);
    const val sizes = val::array(std::vector<double>(tensor.shape().begin(), tensor.shape().end()));
    const std::string type(format_as(tensor.element()));
    list.call<void>("push", list_of(name, type, sizes, view_of(tensor.bytes()).call<val>("slice")));
  }
  return list;
}

/// Gives an Error in place of throwing it, since a throw out of WebAssembly would not restore its stack pointer.
template <auto function>
constexpr auto guarded = []<typename... Arguments>(val (*)(Arguments...)) {
  return +[](Arguments... arguments) {
    try {
      return function(arguments...);
    } catch (const std::bad_alloc&) {
      return val::global("RangeError").new_(val("out of memory"));
    } catch (const std::exception& error) {
      return val::global("Error").new_(std::string(error.what()));
    }
  };
}(function);

}  // namespace

EMSCRIPTEN_BINDINGS(sylvite) {
  emscripten::class_<Graph>("Graph").smart_ptr<SharedGraph>("SharedGraph");
  emscripten::function("read", guarded<read>);
  emscripten::function("text", guarded<text_of>);
  emscripten::function("outline", guarded<outline_of>);
  emscripten::function("passes", guarded<passes_of>);
  emscripten::function("plan", guarded<plan_of>);
  emscripten::function("evaluate", guarded<evaluate_on>);
}

}  // namespace sylvite::web
