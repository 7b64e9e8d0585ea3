// Message formatting for Sylvite's own sources. Public headers do not include this file, so users need no fmt.
#pragma once

#include <fmt/base.h>

#include <map>
#include <string>
#include <string_view>

#include "engine/ir/error.h"

/// fmt/format.h would do the same, at several times the cost to compile.
template <typename T>
  requires requires(const T& value) { std::string_view(format_as(value)); }
struct fmt::formatter<T, char> {
  static constexpr const char* parse(const fmt::format_parse_context& context) { return context.begin(); }
  static auto format(const T& value, fmt::format_context& context) {
    const auto text = format_as(value);
    auto out = context.out();
    for (const char c : text) *out++ = c;
    return out;
  }
};

namespace sylvite {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

template <typename... Arguments>
std::string formatted(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
  return format_arguments(pattern.str, fmt::make_format_args(arguments...));
}

template <typename Kind = Error, typename... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
  throw Kind(format_arguments(pattern.str, fmt::make_format_args(arguments...)));
}

/// Joins `spell(item)` for every item.
template <typename Range, typename Spell>
std::string joined(const Range& items, Spell spell, std::string_view separator = ", ") {
  std::string text;
  std::string_view before;
  for (const auto& item : items) {
    text.append(before).append(spell(item));
    before = separator;
  }
  return text;
}

template <typename Range>
std::string joined(const Range& items) {
  return joined(items, [](const auto& item) { return formatted("{}", item); });
}

template <typename Range>
std::string bracketed(const Range& items) {
  return "[" + joined(items) + "]";
}

/// "1 node", "2 nodes".
std::string counted(size_t count, std::string_view noun);

/// Any text as a JSON string literal, which is also how messages and the text form show names.
std::string quote(std::string_view text);
std::string unquote(std::string_view literal);

/// Replaces each key with its value, in one pass, so that text which was put in is never searched.
std::string replaced(std::string_view text, const std::map<std::string, std::string>& replacements);

bool is_identifier(std::string_view text);

}  // namespace sylvite
