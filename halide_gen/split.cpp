#include "halide_gen/split.h"

#include <utility>

namespace sylvite::halide_gen {
namespace {

namespace ir = Halide::Internal;
using Halide::Expr;

// A loop with this many trips for each part is even enough to split. A shorter one leaves that to the next loop in.
constexpr int even_trips = 6;

/// Whether a loop is all that the statement does.
bool is_one_loop(ir::Stmt body) {
  for (;;) {
    if (const auto* const let = body.as<ir::LetStmt>()) {
      body = let->body;
    } else if (const auto* const branch = body.as<ir::IfThenElse>();
               branch != nullptr && !branch->else_case.defined()) {
      body = branch->then_case;
    } else {
      return body.as<ir::For>() != nullptr;
    }
  }
}

class Splitter : public ir::IRMutator {
 public:
  explicit Splitter(std::string output) : output_(std::move(output)) {}

 protected:
  using IRMutator::visit;

  ir::Stmt visit(const ir::For* loop) override {
    if (!loop->name.starts_with(output_)) return loop;
    const Expr trips = Halide::cast<uint32_t>(Halide::max(loop->extent, 0));
    const bool is_last = !is_one_loop(loop->body);
    const Expr is_here = is_last ? ir::const_true() : trips % parts_ == 0 || trips >= parts_ * even_trips;
    const auto start = [&](const Expr& part) { return (trips / parts_ * part) + Halide::min(trips % parts_, part); };
    const Expr first = Halide::select(is_here, start(part_), 0);
    const Expr count = Halide::select(is_here, start(part_ + 1) - start(part_), trips);

    const Expr inner_parts = Halide::select(is_here, 1, parts_);
    const Expr inner_part = Halide::select(is_here, 0, part_);
    const ir::ScopedValue<Expr> parts(parts_, ir::Variable::make(Halide::UInt(32), loop->name + ".parts"));
    const ir::ScopedValue<Expr> part(part_, ir::Variable::make(Halide::UInt(32), loop->name + ".part"));
    const ir::Stmt split = ir::For::make(loop->name, loop->min + Halide::cast<int32_t>(first),
                                         Halide::cast<int32_t>(count), loop->for_type, loop->partition_policy,
                                         loop->device_api, is_last ? loop->body : mutate(loop->body));
    return ir::LetStmt::make(loop->name + ".parts", inner_parts,
                             ir::LetStmt::make(loop->name + ".part", inner_part, split));
  }

  // What no loop is around falls to the first part.
  ir::Stmt visit(const ir::Store* store) override {
    return store->name.starts_with(output_) ? ir::IfThenElse::make(part_ == 0, store) : store;
  }

 private:
  std::string output_;
  Expr part_ = Halide::cast<uint32_t>(ir::Variable::make(Halide::Int(32), part_name));
  Expr parts_ = Halide::cast<uint32_t>(ir::Variable::make(Halide::Int(32), parts_name));
};

}  // namespace

ir::Stmt split_into_parts(const ir::Stmt& body, const std::string& output) { return Splitter(output).mutate(body); }

}  // namespace sylvite::halide_gen
