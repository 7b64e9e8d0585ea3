#include "web/package.h"

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "engine/ir/format.h"

namespace sylvite::web {
namespace {

using nlohmann::ordered_json;

/// In ASCII, so that the page's encoding does not matter, and with no "</script>" in it.
std::string string_literal(const std::string& text) {
  return replaced(ordered_json(text).dump(-1, ' ', true, ordered_json::error_handler_t::replace), {{"<", "\\u003c"}});
}

ordered_json names_and_types(const std::vector<Port>& ports) {
  ordered_json list = ordered_json::array();
  for (const Port& port : ports)
    list.push_back({{"name", unquote(quote(port.name))}, {"type", format_as(port.type.element)}});
  return list;
}

std::string members(const std::vector<Port>& ports, std::string_view kind) {
  const auto member = [&](const Port& port) {
    return formatted("/** {} */\n  {}: {}<\"{}\">;", replaced(bracketed(port.type.shape), {{"*/", "* /"}}),
                     string_literal(port.name), kind, port.type.element);
  };
  return joined(ports, member, "\n  ");
}

}  // namespace

std::string index_js(std::string_view loader, const Plan& plan, const Modules& modules) {
  const ordered_json signature{{"inputs", names_and_types(plan.inputs)},
                               {"outputs", names_and_types(plan.outputs)},
                               {"parameters", names_and_types(plan.parameters)},
                               {"codeBytes", modules.code_bytes},
                               {"weightsBytes", modules.weights_bytes},
                               {"hasRelaxed", modules.has_relaxed},
                               {"splits", std::ranges::any_of(plan.kernels, &Kernel::splits)}};
  return replaced(loader, {{"\"SYLVITE_SIGNATURE\"", string_literal(signature.dump())},
                           // A bundler fails on a file that is named and missing.
                           {relaxed_file, modules.has_relaxed ? relaxed_file : module_file}});
}

std::string index_types(std::string_view types, const Plan& plan) {
  return replaced(types, {{"SYLVITE_STATE: never;", members(plan.parameters, "Tensor")},
                          {"SYLVITE_INPUTS: never;", members(plan.inputs, "Input")},
                          {"SYLVITE_OUTPUTS: never;", members(plan.outputs, "Tensor")}});
}

std::string package_json(const std::string& name) {
  // npm wants lower case, and no leading underscore.
  std::string lower = name.starts_with('_') ? "model" + name : name;
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  const ordered_json package{
      {"name", lower},
      {"version", "0.0.0"},
      {"type", "module"},
      {"main", "./index.js"},
      {"types", "./index.d.ts"},
      {"sideEffects", false},
      {"files", {"index.js", "index.d.ts", worker_file, "*.wasm", "weights.bin", "model.json"}},
  };
  return package.dump(2) + "\n";
}

}  // namespace sylvite::web
