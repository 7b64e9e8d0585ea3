#include "engine/ir/lexer.h"

#include <algorithm>
#include <cctype>

#include "engine/ir/format.h"

namespace sylvite {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.' || c == '%'; }

size_t token_length(std::string_view text) {
  size_t end = 1;
  if (text[0] == '"') {
    while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
    return std::min(end + 1, text.size());
  }
  const auto is_exponent_sign = [&] {
    return is_digit(text[0]) && (text[end] == '-' || text[end] == '+') && (text[end - 1] | ' ') == 'e';
  };
  while (is_word(text[0]) && end < text.size() && (is_word(text[end]) || is_exponent_sign())) ++end;
  return end;
}

}  // namespace

Lexer::Lexer(std::string_view text) : rest_(text) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (rest_.starts_with(byte_order_mark)) rest_.remove_prefix(byte_order_mark.size());
  advance();
}

void Lexer::advance() {
  while (!rest_.empty() && (rest_[0] == '#' || std::isspace(static_cast<unsigned char>(rest_[0])) != 0)) {
    if (rest_[0] == '\n') ++token_line_;
    rest_.remove_prefix(rest_[0] == '#' ? std::min(rest_.find('\n'), rest_.size()) : 1);
  }
  token_ = rest_.substr(0, rest_.empty() ? 0 : token_length(rest_));
  rest_.remove_prefix(token_.size());
}

std::string_view Lexer::take() {
  if (token_.empty()) unexpected("more");
  const std::string_view taken = token_;
  reported_line_ = token_line_;
  advance();
  return taken;
}

bool Lexer::accept(std::string_view expected) {
  if (token_ != expected) return false;
  take();
  return true;
}

void Lexer::expect(std::string_view expected) {
  if (!accept(expected)) unexpected(quote(expected));
}

void Lexer::unexpected(std::string_view wanted) const {
  constexpr size_t longest_shown = 40;
  reported_line_ = token_line_;
  fail("expected {}, found {}", wanted, token_.empty() ? "the end" : quote(token_.substr(0, longest_shown)));
}

std::string Lexer::string() {
  if (!at_string()) unexpected("a string");
  return unquote(take());
}

}  // namespace sylvite
