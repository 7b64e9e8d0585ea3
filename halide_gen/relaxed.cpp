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
  const char* intrinsic;
  const char* factors;
  const char* totals;
};

constexpr Instruction byte_dot{"sylvite_dot", "dot.i8x16.i7x16.add.signed", "<16 x i8>", "<4 x i32>"};
constexpr Instruction float_madd{"sylvite_float_madd", "madd.v4f32", "<4 x float>", "<4 x float>"};
constexpr Instruction double_madd{"sylvite_double_madd", "madd.v2f64", "<2 x double>", "<2 x double>"};

// Halide would call an unknown function once for each lane, so its vectors travel as integers of 128 bits.
constexpr int vector_bits = 128;
constexpr const char* definition = R"(
define internal i128 @{0}(i128 %left, i128 %right, i128 %totals) alwaysinline {{
  %a = bitcast i128 %left to {2}
  %b = bitcast i128 %right to {2}
  %c = bitcast i128 %totals to {3}
  %sum = call {3} @llvm.wasm.relaxed.{1}({2} %a, {2} %b, {3} %c)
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
 protected:
  using IRMutator::visit;

  Expr visit(const ir::Add* sum) override {
    const bool is_first = sum->a.as<ir::VectorReduce>() != nullptr;
    const auto* const products = (is_first ? sum->a : sum->b).as<ir::VectorReduce>();
    FindBytes found;
    if (products != nullptr && sum->type == Halide::Int(32, 4)) products->accept(&found);
    if (!found.weights.defined() || !found.data.defined()) return IRMutator::visit(sum);
    const Expr data = ir::Broadcast::make(ir::Reinterpret::make(Halide::UInt(32), found.data), 4);
    return call_placeholder(byte_dot, {found.weights, data, is_first ? sum->b : sum->a});
  }
};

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

ir::Stmt use_relaxed_dot(const ir::Stmt& body) { return UseDot().mutate(body); }

ir::Stmt use_relaxed_multiply_add(const ir::Stmt& body) { return UseMultiplyAdd().mutate(body); }

std::string define_placeholders(std::string llvm_text) {
  for (const auto& [placeholder, intrinsic, factors, totals] : {byte_dot, float_madd, double_madd}) {
    const std::regex declaration(formatted("declare [^\n]*@{}[^\n]*", placeholder));
    llvm_text =
        std::regex_replace(llvm_text, declaration, formatted(definition, placeholder, intrinsic, factors, totals));
  }
  return std::regex_replace(llvm_text, std::regex("\\+simd128"), "$&,+relaxed-simd");
}

}  // namespace sylvite::halide_gen
