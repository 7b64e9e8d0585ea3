#include "halide_gen/relaxed.h"

#include <regex>

namespace sylvite::halide_gen {
namespace {

namespace ir = Halide::Internal;
using Halide::Expr;

constexpr const char* placeholder = "sylvite_relaxed_dot";

// Halide would call an unknown function once for each lane, so its vectors travel as integers of 128 bits.
constexpr const char* definition = R"(
define internal i128 @sylvite_relaxed_dot(i128 %weights, i128 %data, i128 %totals) alwaysinline {
  %a = bitcast i128 %weights to <16 x i8>
  %b = bitcast i128 %data to <16 x i8>
  %c = bitcast i128 %totals to <4 x i32>
  %sum = call <4 x i32> @llvm.wasm.relaxed.dot.i8x16.i7x16.add.signed(<16 x i8> %a, <16 x i8> %b, <4 x i32> %c)
  %result = bitcast <4 x i32> %sum to i128
  ret i128 %result
})";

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
    const auto whole = [](const Expr& vector) { return ir::Reinterpret::make(Halide::UInt(128), vector); };
    const Expr data = ir::Broadcast::make(ir::Reinterpret::make(Halide::UInt(32), found.data), 4);
    const std::vector<Expr> arguments{whole(found.weights), whole(data), whole(is_first ? sum->b : sum->a)};
    return ir::Reinterpret::make(sum->type,
                                 ir::Call::make(Halide::UInt(128), placeholder, arguments, ir::Call::PureExtern));
  }
};

}  // namespace

ir::Stmt use_relaxed_dot(const ir::Stmt& body) { return UseDot().mutate(body); }

std::string define_relaxed_dot(const std::string& llvm_text) {
  const std::regex declaration(std::string("declare [^\n]*@") + placeholder + "[^\n]*");
  return std::regex_replace(std::regex_replace(llvm_text, declaration, definition), std::regex("\\+simd128"),
                            "$&,+relaxed-simd");
}

}  // namespace sylvite::halide_gen
