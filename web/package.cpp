#include "web/package.h"

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "engine/ir/format.h"

namespace sylvite::web {
namespace {

using nlohmann::ordered_json;

ordered_json described(const File& file) { return {{"name", file.name}, {"bytes", file.bytes}, {"mark", file.mark}}; }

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

std::string marked_module(std::string_view module, const std::string& mark) {
  // A custom section is a zero, its size, and a name after its own size. Sizes below 128 take one byte.
  constexpr size_t preamble_bytes = 8;
  const std::string sizes{'\0', static_cast<char>(mark.size() + 1), static_cast<char>(mark.size())};
  return std::string(module).insert(preamble_bytes, sizes + mark);
}

std::string signature(const Plan& plan, const std::vector<File>& modules, const File& weights, int least_weight) {
  ordered_json json{{"inputs", names_and_types(plan.inputs)},
                    {"outputs", names_and_types(plan.outputs)},
                    {"parameters", names_and_types(plan.parameters)},
                    {"weights", described(weights)},
                    {"splits", std::ranges::any_of(plan.kernels, &Kernel::splits)},
                    {"leastWeight", least_weight}};
  for (const File& module : modules) json["modules"].push_back(described(module));
  return json.dump();
}

std::string string_literal(const std::string& text) {
  return replaced(ordered_json(text).dump(-1, ' ', true, ordered_json::error_handler_t::replace), {{"<", "\\u003c"}});
}

std::string index_types(std::string_view types, const Plan& plan) {
  return replaced(types, {{"SYLVITE_STATE: never;", members(plan.parameters, "Tensor")},
                          {"SYLVITE_INPUTS: never;", members(plan.inputs, "Input")},
                          {"SYLVITE_OUTPUTS: never;", members(plan.outputs, "Tensor")}});
}

std::string package_json(const std::string& name, bool is_inline) {
  // npm wants lower case, and no leading underscore.
  std::string lower = name.starts_with('_') ? "model" + name : name;
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  ordered_json package{
      {"name", lower},
      {"version", "0.0.0"},
      {"type", "module"},
      {"main", "./index.js"},
      {"types", "./index.d.ts"},
      {"sideEffects", false},
      {"files", {"index.js", "index.d.ts", "model.json"}},
  };
  if (!is_inline) package["files"].insert(package["files"].end(), {worker_file, "*.wasm", "weights.bin"});
  return package.dump(2) + "\n";
}

}  // namespace sylvite::web
