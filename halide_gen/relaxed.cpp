#include "halide_gen/relaxed.h"

#include <regex>

#include "engine/ir/format.h"
#include "halide_gen/number.h"

namespace sylvite::halide_gen {
namespace {

namespace ir = Halide::Internal;
using Halide::Expr;

struct Instruction {
  const char* placeholder;
  const char* factors;
  const char* totals;
  const char* code;  ///< Makes %sum from the factors %a and %b and the totals %c.
};

constexpr Instruction byte_dot{"sylvite_dot", "<16 x i8>", "<4 x i32>",
                               "%sum = call {1} @llvm.wasm.relaxed.dot.i8x16.i7x16.add.signed({0} %a, {0} %b, {1} %c)"};
// Its third vector is not added, but scales the sums of pairs.
constexpr Instruction byte_pairs{"sylvite_pairs", "<16 x i8>", "<4 x i32>", R"(
  %pairs = call <8 x i16> @llvm.wasm.relaxed.dot.i8x16.i7x16.signed({0} %a, {0} %b)
  %scales = bitcast {1} %c to <8 x i16>
  %sum = call {1} @llvm.wasm.dot(<8 x i16> %pairs, <8 x i16> %scales))"};
constexpr Instruction float_madd{"sylvite_float_madd", "<4 x float>", "<4 x float>",
                                 "%sum = call {0} @llvm.wasm.relaxed.madd.v4f32({0} %a, {0} %b, {0} %c)"};
constexpr Instruction double_madd{"sylvite_double_madd", "<2 x double>", "<2 x double>",
                                  "%sum = call {0} @llvm.wasm.relaxed.madd.v2f64({0} %a, {0} %b, {0} %c)"};
// These give their third vector. With any other type than its own, LLVM would carry it round a loop as two halves.
constexpr const char* barrier = R"(%sum = call {1} asm sideeffect "", "=r,0"({1} %c))";
constexpr Instruction float_barrier{"sylvite_float_barrier", "<4 x float>", "<4 x float>", barrier};
constexpr Instruction double_barrier{"sylvite_double_barrier", "<2 x double>", "<2 x double>", barrier};
constexpr Instruction integer_barrier{"sylvite_integer_barrier", "<4 x i32>", "<4 x i32>", barrier};

// Halide would call an unknown function once for each lane, so its vectors travel as integers of 128 bits.
constexpr int vector_bits = 128;
constexpr const char* definition = R"(
define internal i128 @{0}(i128 %left, i128 %right, i128 %totals) alwaysinline {{
  %a = bitcast i128 %left to {2}
  %b = bitcast i128 %right to {2}
  %c = bitcast i128 %totals to {3}
  {1}
  %result = bitcast {3} %sum to i128
  ret i128 %result
}})";

Expr call_placeholder(const Instruction& instruction, std::vector<Expr> vectors) {
  const Halide::Type result = vectors.back().type();
  const Halide::Type whole = Halide::UInt(vector_bits);
  for (Expr& vector : vectors) vector = ir::Reinterpret::make(whole, vector);
  return ir::Reinterpret::make(result, ir::Call::make(whole, instruction.placeholder, vectors, ir::Call::PureExtern));
}

class FindBytes : public ir::IRVisitor {
 public:
  Expr weights, data;

 protected:
  using IRVisitor::visit;
  void visit(const ir::Load* load) override {
    if (load->type == Halide::Int(8, 16)) weights = load;
    if (load->type == Halide::UInt(8, 4)) data = load;
  }
};

class UseDot : public ir::IRMutator {
 public:
  /// Given ones of 16 bits, it adds up pairs first.
  explicit UseDot(Expr ones = {}) : ones_(std::move(ones)) {}

 protected:
  using IRMutator::visit;

  Expr visit(const ir::Add* sum) override {
    const bool is_first = sum->a.as<ir::VectorReduce>() != nullptr;
    const auto* const products = (is_first ? sum->a : sum->b).as<ir::VectorReduce>();
    FindBytes found;
    if (products != nullptr && sum->type == Halide::Int(32, 4)) products->accept(&found);
    if (!found.weights.defined() || !found.data.defined()) return IRMutator::visit(sum);
    const Expr data = ir::Broadcast::make(ir::Reinterpret::make(Halide::UInt(32), found.data), 4);
    const Expr totals = is_first ? sum->b : sum->a;
    return ones_.defined() ? totals + call_placeholder(byte_pairs, {found.weights, data, ones_})
                           : call_placeholder(byte_dot, {found.weights, data, totals});
  }

 private:
  Expr ones_;
};

/// Whether the browser's dot product is one instruction, which shows in its being exact on the most extreme bytes.
Expr has_whole_dot() {
  const Halide::Type bytes = Halide::Int(8, vector_bits / 8);
  const Expr sums =
      call_placeholder(byte_dot, {bytes.min(), ir::make_const(bytes, -1), ir::make_zero(Halide::Int(32, 4))});
  return ir::Shuffle::make_extract_element(sums, 0) == 4 * INT8_MIN * UINT8_MAX;
}

/// So many lanes from `start` on. The last one repeats if they run out.
Expr lanes_from(const Expr& x, int start, int count) {
  if (x.type().is_scalar()) return ir::Broadcast::make(x, count);
  std::vector<int> lanes(count);
  for (int i = 0; i < count; ++i) lanes[i] = std::min(start + i, x.type().lanes() - 1);
  return ir::Shuffle::make({x}, lanes);
}

/// Even a lone number takes the vector instruction, so that a result does not depend on its place in a tensor.
class UseMultiplyAdd : public ir::IRMutator {
 protected:
  using IRMutator::visit;

  Expr visit(const ir::Call* call) override {
    if (!is_multiply_add(*call)) return IRMutator::visit(call);
    const Halide::Type type = call->type;
    const int count = vector_bits / type.bits();
    // Every part reads the operands, which are often multiply-adds themselves.
    const std::array names{ir::unique_name('a'), ir::unique_name('b'), ir::unique_name('c')};
    std::vector<Expr> parts;
    for (int start = 0; start < type.lanes(); start += count) {
      const auto part = [&](size_t i) { return lanes_from(ir::Variable::make(type, names.at(i)), start, count); };
      parts.push_back(call_placeholder(type.bits() == 32 ? float_madd : double_madd, {part(0), part(1), part(2)}));
    }
    Expr result = ir::Shuffle::make_slice(ir::Shuffle::make_concat(parts), 0, 1, type.lanes());
    for (size_t i = names.size(); i-- > 0;) result = ir::Let::make(names.at(i), mutate(call->args[i]), result);
    return result;
  }
};

}  // namespace

ir::Stmt use_relaxed_dot(const ir::Stmt& body, bool has_small_weights, const Expr& zero) {
  const ir::Stmt whole = UseDot().mutate(body);
  // Where V8 emulates that, it builds a vector of ones anew for each product.
  const Expr ones = ir::Broadcast::make(zero + 0x10001, 4);
  return has_small_weights ? ir::IfThenElse::make(has_whole_dot(), whole, UseDot(ones).mutate(body)) : whole;
}

ir::Stmt use_relaxed_multiply_add(const ir::Stmt& body) { return UseMultiplyAdd().mutate(body); }

Expr in_order(const Expr& x) {
  const Halide::Type type = x.type();
  if (type.bits() * type.lanes() != vector_bits) return x;
  const Instruction& fitting = !type.is_float() ? integer_barrier : type.bits() == 32 ? float_barrier : double_barrier;
  return call_placeholder(fitting, {ir::make_zero(type), ir::make_zero(type), x});
}

std::string define_placeholders(std::string llvm_text) {
  for (const auto& [placeholder, factors, totals, code] :
       {byte_dot, byte_pairs, float_madd, double_madd, float_barrier, double_barrier, integer_barrier}) {
    const std::regex declaration(formatted("declare [^\n]*@{}[^\n]*", placeholder));
    const std::string body = formatted(fmt::runtime(code), factors, totals);
    llvm_text = std::regex_replace(llvm_text, declaration, formatted(definition, placeholder, body, factors, totals));
  }
  return std::regex_replace(llvm_text, std::regex("\\+simd128"), "$&,+relaxed-simd");
}

}  // namespace sylvite::halide_gen
