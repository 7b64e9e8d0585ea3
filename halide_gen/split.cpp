#include "halide_gen/split.h"

#include <algorithm>
#include <utility>

#include "halide_gen/lowered.h"

namespace sylvite::halide_gen {
namespace {

namespace ir = Halide::Internal;
using Halide::Expr;

// The outermost loop with this many trips is split, or else the longest.
constexpr int64_t enough_trips = 12;
// A symbolic loop is taken to be long, unless it is the outermost, which is often a batch of one.
constexpr int64_t trips_of_batch = 3;

/// The loop that is all that the statement does, or null.
const ir::For* only_loop(ir::Stmt body) {
  for (;;) {
    if (const auto* const let = body.as<ir::LetStmt>()) {
      body = let->body;
    } else if (const auto* const branch = body.as<ir::IfThenElse>();
               branch != nullptr && !branch->else_case.defined()) {
      body = branch->then_case;
    } else {
      return body.as<ir::For>();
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
    if (chosen_ == nullptr) chosen_ = choose(loop);
    if (loop != chosen_) return IRMutator::visit(loop);
    chosen_ = nullptr;
    const auto wide = [](const Expr& number) { return Halide::cast<uint64_t>(Halide::cast<uint32_t>(number)); };
    const auto start = [&](const Expr& part) {
      return Halide::cast<int32_t>(wide(Halide::max(loop->extent, 0)) * wide(part) / wide(parts_));
    };
    return ir::For::make(loop->name, loop->min + start(part_), start(part_ + 1) - start(part_), loop->for_type,
                         loop->partition_policy, loop->device_api, loop->body);
  }

  // What no loop is around falls to the first part.
  ir::Stmt visit(const ir::Store* store) override {
    return store->name.starts_with(output_) ? ir::IfThenElse::make(part_ == 0, store) : store;
  }

 private:
  [[nodiscard]] const ir::For* choose(const ir::For* outermost) const {
    const ir::For* best = outermost;
    int64_t most = 0;
    for (const ir::For* loop = outermost; loop != nullptr && loop->name.starts_with(output_) && most < enough_trips;
         loop = only_loop(loop->body)) {
      const int64_t trips = ir::as_const_int(loop->extent).value_or(loop == outermost ? trips_of_batch : enough_trips);
      if (trips > most) best = loop;
      most = std::max(most, trips);
    }
    return best;
  }

  std::string output_;
  const ir::For* chosen_ = nullptr;
  Expr part_ = variable(part_name);
  Expr parts_ = variable(parts_name);
};

}  // namespace

ir::Stmt split_into_parts(const ir::Stmt& body, const std::string& output) { return Splitter(output).mutate(body); }

ir::Stmt allow_idling(const ir::Stmt& body) {
  const Expr part = variable(part_name);
  const Expr trip = variable("idle_trip") + part;
  // Each trip counts for the length of the loop's code, even if it skips all of that.
  return serial_loop("idle_trip", Halide::max(-part, 1),
                     ir::IfThenElse::make(trip >= 0, ir::substitute(part_name, trip, body)));
}

}  // namespace sylvite::halide_gen
