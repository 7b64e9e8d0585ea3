#include "halide_gen/constants.h"

#include <algorithm>
#include <utility>

#include "halide_gen/lowered.h"

namespace sylvite::halide_gen {
namespace {

namespace ir = Halide::Internal;
using Halide::Expr;

constexpr const char* constant_table = "constants";

class LoadConstants : public ir::IRMutator {
 public:
  explicit LoadConstants(Expr zero) : zero_(std::move(zero)) {}

  std::vector<Expr> constants;

 protected:
  using IRMutator::visit;

  // The place seems to depend on the innermost loop, so that LLVM neither folds the load nor lifts it out.
  ir::Stmt visit(const ir::For* loop) override {
    const ir::ScopedValue<Expr> inside(start_, variable(loop->name) * zero_);
    return IRMutator::visit(loop);
  }

  ir::Stmt visit(const ir::Store* store) override {
    return ir::is_const_zero(store->value) ? store : IRMutator::visit(store);
  }

  Expr visit(const ir::Broadcast* vector) override {
    const Expr& number = vector->value;
    if (!start_.defined() || number.type() != Halide::Float(32) || !ir::is_const(number))
      return IRMutator::visit(vector);
    const auto known = std::ranges::find_if(constants, [&](const Expr& each) { return ir::equal(each, number); });
    const Expr place = start_ + static_cast<int>(known - constants.begin());
    if (known == constants.end()) constants.push_back(number);
    return ir::Broadcast::make(ir::Load::make(number.type(), constant_table, place, {}, {}, ir::const_true(), {}),
                               vector->lanes);
  }

 private:
  Expr zero_;
  Expr start_;
};

}  // namespace

ir::Stmt load_constants(const ir::Stmt& body, const Expr& zero) {
  LoadConstants loader(zero);
  ir::Stmt loading = loader.mutate(body);
  if (loader.constants.empty()) return body;
  // LLVM knows what any load from a table of one gives.
  if (loader.constants.size() == 1) loader.constants.push_back(Halide::Float(32).max());
  const int count = static_cast<int>(loader.constants.size());
  for (int i = 0; i < count; ++i)
    loading =
        ir::Block::make(ir::Store::make(constant_table, loader.constants[i], i, {}, ir::const_true(), {}), loading);
  return ir::Allocate::make(constant_table, Halide::Float(32), Halide::MemoryType::Stack, {count}, ir::const_true(),
                            loading);
}

}  // namespace sylvite::halide_gen
