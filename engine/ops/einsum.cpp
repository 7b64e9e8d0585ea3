#include "engine/ops/einsum.h"

#include <algorithm>

#include "engine/ir/format.h"
#include "engine/ops/control.h"
#include "engine/ops/math.h"
#include "engine/ops/shape.h"

namespace sylvite {
namespace {

constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
constexpr std::string_view ellipsis = "...";

struct Factor {
  Value value;
  std::string letters;
};

bool has(std::string_view letters, char letter) { return letters.find(letter) != std::string_view::npos; }

/// The letters that pass the test, each once, in alphabetical order.
template <typename Test>
std::string letters_where(Test test) {
  std::string letters;
  std::ranges::copy_if(alphabet, std::back_inserter(letters), test);
  return letters;
}

/// An ellipsis becomes the last `count` of the spare letters, so that operands line up from the right.
std::string spelled_out(std::string term, const std::string& spare, int64_t count) {
  if (const size_t at = term.find(ellipsis); at != std::string::npos && count >= 0 && count <= std::ssize(spare)) {
    term.replace(at, ellipsis.size(), spare.substr(spare.size() - count));
  }
  if (term.find_first_not_of(alphabet) != std::string::npos) fail("the term {} does not fit its tensor", quote(term));
  return term;
}

/// Takes the diagonal wherever a letter repeats.
Factor without_repeats(Factor factor) {
  auto& [value, letters] = factor;
  for (int64_t last = std::ssize(letters) - 1; last > 0; --last) {
    const auto first = static_cast<int64_t>(letters.find(letters[last]));
    if (first == last) continue;
    const Dim size = value.size(first);
    check(value.graph(), is_equal(size, value.size(last)), "the axes of a diagonal differ in size");
    const Value flat = regroup(move_axis(value, last, first + 1), first, 2, {size * size});
    value = gather(flat, iota(value.graph(), size) * dim_value(value.graph(), size + 1), first);
    letters.erase(last, 1);
  }
  return factor;
}

Factor summed_down_to(const Factor& factor, const std::string& wanted) {
  Ints axes;
  std::string kept;
  for (int64_t axis = 0; axis < std::ssize(factor.letters); ++axis) {
    if (has(wanted, factor.letters[axis])) {
      kept += factor.letters[axis];
    } else {
      axes.push_back(axis);
    }
  }
  return {squeeze(reduce_sum(factor.value, axes), axes), kept};
}

Factor multiplied(const Factor& a, const Factor& b, const std::string& wanted) {
  std::array factors{summed_down_to(a, wanted + b.letters), summed_down_to(b, wanted + a.letters)};
  std::map<char, Dim> sizes;
  for (const auto& [value, letters] : factors) {
    for (int64_t axis = 0; axis < value.rank(); ++axis) {
      Dim& size = sizes.try_emplace(letters[axis], 1).first->second;
      size = broadcast_shape({size}, {value.size(axis)})[0];
    }
  }
  for (auto& [value, letters] : factors) {
    Shape shape;
    for (const char letter : letters) shape.push_back(sizes[letter]);
    value = broadcast(value, shape);
  }
  std::string result;
  for (const char letter : wanted) {
    if (sizes.erase(letter) > 0) result += letter;
  }
  const std::string letters = formatted("{},{}->{}", factors[0].letters, factors[1].letters, result);
  return {cast(contract(factors[0].value, factors[1].value, letters), a.value.element()), result};
}

Value evaluate(const std::vector<Factor>& factors, const std::string& output) {
  Factor total = factors[0];
  for (size_t next = 1; next < factors.size(); ++next) {
    std::string wanted = output;
    for (size_t later = next + 1; later < factors.size(); ++later) wanted += factors[later].letters;
    total = multiplied(total, factors[next], wanted);
  }
  total = summed_down_to(total, output);
  if (!std::ranges::is_permutation(total.letters, output)) fail("the output {} does not fit the terms", quote(output));
  Ints order;
  for (const char letter : output) order.push_back(static_cast<int64_t>(total.letters.find(letter)));
  return transpose(total.value, order);
}

}  // namespace

Value einsum(std::string equation, const Values& operands) {
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  const std::string inputs = equation.substr(0, arrow);
  if (std::ranges::count(inputs, ',') + 1 != std::ssize(operands)) {
    fail("{} does not fit {}", quote(equation), counted(operands.size(), "operand"));
  }
  const std::string spare = letters_where([&](char letter) { return !has(equation, letter); });
  const auto build = [&] {
    std::vector<Factor> factors;
    int64_t widest = 0;
    size_t start = 0;
    for (const Value operand : operands) {
      const std::string term = inputs.substr(start, inputs.find(',', start) - start);
      start += term.size() + 1;
      const int64_t hidden = operand.rank() - std::ssize(term) + std::ssize(ellipsis);
      if (has(term, '.')) widest = std::max(widest, hidden);
      const std::string letters = spelled_out(term, spare, hidden);
      if (std::ssize(letters) != operand.rank()) fail("the term {} does not fit {}", quote(term), operand.type());
      factors.push_back(without_repeats({operand, letters}));
    }
    const std::string once = letters_where([&](char letter) { return std::ranges::count(inputs, letter) == 1; });
    const std::string output = arrow == std::string::npos ? std::string(ellipsis) + once : equation.substr(arrow + 2);
    return evaluate(factors, spelled_out(output, spare, widest));
  };
  return composite("Einsum", operands, build);
}

}  // namespace sylvite
