#include "web/engine/rules.h"

#include <cctype>

#include "engine/ir/format.h"
#include "engine/ir/lexer.h"
#include "engine/ir/text.h"

namespace sylvite::web {
namespace {

// The matcher recurses through a pattern, and tries both orders of operands that commute.
constexpr int most_parts = 32;

class RuleParser {
 public:
  explicit RuleParser(std::string_view line) : tokens_(line) {}

  [[nodiscard]] bool is_blank() const { return tokens_.peek().empty(); }

  Rule rule(const std::string& name) {
    const Pattern pattern = sum();
    tokens_.expect("=");
    is_target_ = true;
    parts_ = 0;
    const Pattern target = sum();
    if (!is_blank()) tokens_.unexpected("the end of the line");
    return {name, pattern, target};
  }

 private:
  Pattern sum() {
    Pattern left = product();
    while (tokens_.peek() == "+" || tokens_.peek() == "-")
      left = tokens_.take() == "+" ? left + product() : left - product();
    return left;
  }

  Pattern product() {
    Pattern left = factor();
    while (tokens_.peek() == "*" || tokens_.peek() == "/")
      left = tokens_.take() == "*" ? left * factor() : left / factor();
    return left;
  }

  Pattern factor() {
    if (++parts_ > most_parts) fail("a side of a rule has at most {} parts", most_parts);
    if (tokens_.accept("-")) {
      const Pattern operand = factor();
      const std::optional<double> number = operand.parts().number;
      return number ? Pattern(-*number) : -operand;
    }
    if (tokens_.accept("(")) {
      const Pattern inner = sum();
      tokens_.expect(")");
      return inner;
    }
    const std::string word(tokens_.take());
    if (!is_identifier(word)) return parse_scalar(Element::float64, word).as_real();
    if (tokens_.accept("(")) return application(word);
    if (is_target_ && !variables_.contains(word)) fail("{} is not on the left side", word);
    return variables_[word];
  }

  Pattern application(const std::string& name) {
    std::vector<Pattern> operands{sum()};
    while (tokens_.accept(",")) operands.push_back(sum());
    tokens_.expect(")");
    if (const std::optional<Function> function = function_named(name)) {
      const auto arity = static_cast<size_t>(traits(*function).arity);
      if (operands.size() != arity) fail("{} takes {}", name, counted(arity, "operand"));
      return Pattern::map(*function, operands);
    }
    if (is_target_) fail("{} is not a scalar function, and the right side can build nothing else", name);
    if (const std::optional<Op> op = op_named(name)) return Pattern::node(*op, operands);
    if (std::isupper(name[0]) == 0) fail("there is no function {}; a composite's name starts with a capital", name);
    return Pattern::call(name, operands);
  }

  Lexer tokens_;
  std::map<std::string, Pattern> variables_;
  bool is_target_ = false;
  int parts_ = 0;
};

}  // namespace

std::vector<Rule> parse_rules(std::string_view text) {
  std::vector<Rule> rules;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    const std::string name = formatted("line {}", number);
    try {
      if (RuleParser parser(line); !parser.is_blank()) rules.push_back(parser.rule(name));
    } catch (const Error& error) {
      fail("rule {}: {}", quote(name), error.what());
    }
  }
  return rules;
}

}  // namespace sylvite::web
