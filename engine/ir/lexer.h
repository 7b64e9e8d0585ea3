// Cuts the text form into words, strings and punctuation.
#pragma once

#include <string>
#include <string_view>

namespace sylvite {

class Lexer {
 public:
  explicit Lexer(std::string_view text);

  /// The next token; empty at the end. A word is a name, a number or a `%value`.
  [[nodiscard]] std::string_view peek() const { return token_; }
  std::string_view take();
  /// Takes the token if it is `expected`.
  bool accept(std::string_view expected);
  void expect(std::string_view expected);
  [[noreturn]] void unexpected(std::string_view wanted) const;

  [[nodiscard]] bool at_string() const { return token_.starts_with('"'); }
  std::string string();
  /// The line of the token that was taken last, or that was refused.
  [[nodiscard]] int line() const { return reported_line_; }

 private:
  void advance();

  std::string_view rest_;
  std::string_view token_;
  int token_line_ = 1;
  mutable int reported_line_ = 1;
};

}  // namespace sylvite
