// The text form of a graph. docs/ir.md gives its grammar.
#pragma once

#include <memory>

#include "engine/ir/graph.h"

namespace sylvite {

inline constexpr int text_format_version = 1;

/// Parses back to the same graph, unless a constant has over `most_elements` and so is left out.
std::string print(const Graph& graph, int64_t most_elements = size_limit);

/// How a value is computed, as nested calls down to `depth` levels.
std::string print_expression(Value value, int depth);

/// The result is verified. An error names the line.
std::unique_ptr<Graph> parse(std::string_view text);
Dim parse_dim(std::string_view text);
Scalar parse_scalar(Element element, std::string_view text);

}  // namespace sylvite
