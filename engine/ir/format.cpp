// The one place where fmt's implementation is compiled.
#define FMT_HEADER_ONLY
#include "engine/ir/format.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

namespace sylvite {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

std::string counted(size_t count, std::string_view noun) {
  return formatted("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string quote(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string unquote(std::string_view literal) {
  const auto parsed = nlohmann::json::parse(literal, nullptr, false);
  if (!parsed.is_string()) fail("a string has a bad escape or is not UTF-8");
  return parsed.get<std::string>();
}

std::string replaced(std::string_view text, const std::map<std::string, std::string>& replacements) {
  std::string result;
  while (!text.empty()) {
    const auto found =
        std::ranges::find_if(replacements, [&](const auto& entry) { return text.starts_with(entry.first); });
    result += found != replacements.end() ? found->second : text.substr(0, 1);
    text.remove_prefix(found != replacements.end() ? found->first.size() : 1);
  }
  return result;
}

bool is_identifier(std::string_view text) {
  const auto is_word = [](unsigned char c) { return c < 128 && (std::isalnum(c) != 0 || c == '_'); };
  return !text.empty() && std::ranges::all_of(text, is_word) && std::isdigit(text[0]) == 0;
}

}  // namespace sylvite
