// Turns the command line's text into the compiler's options.
#include <unistd.h>

#include <CLI/StringTools.hpp>
#include <chrono>
#include <iostream>
#include <regex>

#include "engine/ir/format.h"
#include "engine/ir/text.h"
#include "native/command/commands.h"

namespace sylvite::command {
namespace {

using CLI::detail::split;
using CLI::detail::to_lower;
using CLI::detail::trim_copy;

/// Calls `use` with the name and the value of each NAME=VALUE.
template <typename Use>
void for_each_setting(const std::vector<std::string>& settings, std::string_view example, Use use) {
  for (const std::string& setting : settings) {
    // A name may hold anything, and a value never holds "=".
    const size_t equals = setting.rfind('=');
    try {
      if (equals == std::string::npos) fail("it has no \"=\"");
      const std::string value =
          replaced(setting.substr(equals + 1), {{"[", ""}, {"]", ""}, {"(", ""}, {")", ""}, {" ", ""}});
      use(trim_copy(setting.substr(0, equals)), value);
    } catch (const Error& error) {
      fail("cannot read {}: {}; write it like {}", quote(setting), error.what(), example);
    }
  }
}

/// Sizes are separated by commas, or else by each x that stands beside a digit.
Shape shape_from(std::string text) {
  if (text.find(',') == std::string::npos)
    text = std::regex_replace(text, std::regex("([0-9])(?:x|X|×)|(?:x|X|×)(?=[0-9])"), "$1,");
  Shape shape;
  for (const std::string& item : text.empty() ? std::vector<std::string>{} : split(text, ',')) {
    shape.push_back(is_identifier(item) ? Dim::symbol(item) : parse_scalar(Element::int64, item).as_integer());
  }
  return shape;
}

Tensor numbers(const std::string& text) {
  std::vector<std::string> items = text.empty() ? std::vector<std::string>{} : split(to_lower(text), ',');
  bool is_whole = true;
  for (std::string& item : items) {
    item = item == "true" ? "1" : item == "false" ? "0" : item;
    is_whole &= item.find_first_not_of("-0123456789") == std::string::npos;
  }
  const Tensor tensor(is_whole ? Element::int64 : Element::float64,
                      items.size() == 1 ? Ints{} : Ints{std::ssize(items)});
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.set(i, parse_scalar(tensor.element(), items[i]));
  return tensor;
}

/// Silent for the first second. A terminal gets one line that changes, and a log gets a line every few seconds.
Progress progress_on_stderr() {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  return [next = Clock::now() + 1s, has_shown = false](size_t done, size_t total) mutable {
    const bool must_finish = has_shown && done == total;
    if (Clock::now() < next && !must_finish) return;
    const bool is_terminal = isatty(STDERR_FILENO) != 0;
    std::cerr << formatted("compiling kernels: {} of {}{}", done, total, is_terminal && done < total ? "\r" : "\n");
    next = Clock::now() + (is_terminal ? 100ms : 3s);
    has_shown = true;
  };
}

}  // namespace

Specialization Arguments::choices() const {
  Specialization result{.is_exact = is_exact};
  using Text = const std::string&;
  for_each_setting(shapes, "--shape input=1x576",
                   [&](Text name, Text value) { result.shapes[name] = shape_from(value); });
  for_each_setting(consts, "--const sr=16000", [&](Text name, Text value) { result.consts[name] = numbers(value); });
  for_each_setting(dims, "--dim batch=1", [&](Text name, Text value) {
    result.dims[name] = parse_scalar(Element::int64, value).as_integer();
  });
  return result;
}

InputTypes Arguments::types() const {
  InputTypes result;
  for_each_setting(elements, "--type ids=int64", [&](const std::string& name, const std::string& value) {
    const std::optional<Element> element = element_named(to_lower(value));
    if (!element) fail("{} is not a type", quote(value));
    result[name] = *element;
  });
  return result;
}

CompileOptions Arguments::options(const std::string& default_target) const {
  return {.target = target.empty() ? default_target : target,
          .progress = progress_on_stderr(),
          .package_folders = package_folders,
          .runs_only_here = true};
}

std::unique_ptr<Model> Arguments::load_folder() const {
  if (const std::string compiled = read_manifest(model).target;
      !target.empty() && (target == "reference" || chosen_target(target).name != compiled)) {
    fail("{} was compiled for {}, not {}", model.string(), compiled, target);
  }
  return load(model, threads);
}

}  // namespace sylvite::command
