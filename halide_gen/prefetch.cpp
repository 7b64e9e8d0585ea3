#include "halide_gen/prefetch.h"

#include <bit>
#include <ranges>
#include <utility>

#include "halide_gen/lowered.h"
#include "halide_gen/matrix.h"

namespace sylvite::halide_gen {
namespace {

namespace ir = Halide::Internal;
using Halide::Expr;

constexpr int line_bytes = 64;
// A core of a Xeon draws twice as much from memory if it reads this many pages by turns.
constexpr int pages_by_turns = 8;
constexpr int page_bytes = 4096;
constexpr int group_bytes = pages_by_turns * page_bytes;
// Loads in a row overlap each other, though not the arithmetic. This much stays in any second-level cache.
constexpr int burst_bytes = 128 << 10;
// A step that reads more than this has a loop of prefetches.
constexpr int most_piece_bytes = 512;
constexpr const char* touched = "touched";

class FindLoad : public ir::IRVisitor {
 public:
  explicit FindLoad(std::string buffer) : buffer_(std::move(buffer)) {}

  Expr offset;  ///< Of the first load, in bytes.
  bool has_loop = false;

 protected:
  using IRVisitor::visit;
  void visit(const ir::For* /*loop*/) override { has_loop = true; }
  void visit(const ir::Let* let) override { wrap(let); }
  void visit(const ir::LetStmt* let) override { wrap(let); }
  void visit(const ir::Call* call) override {
    if (!offset.defined()) offset = matrix_offset(*call, buffer_);
    IRVisitor::visit(call);
  }
  void visit(const ir::Load* load) override {
    const auto* const ramp = load->index.as<ir::Ramp>();
    if (load->name == buffer_ && !offset.defined() && ramp != nullptr && ramp->base.type().is_scalar()) {
      offset = ramp->base * load->type.bytes();
    }
  }

 private:
  template <typename Let>
  void wrap(const Let* let) {
    IRVisitor::visit(let);
    if (offset.defined()) offset = ir::substitute(let->name, let->value, offset);
  }

  std::string buffer_;
};

Expr byte_at(const std::string& buffer, const Expr& offset) {
  return ir::Load::make(Halide::UInt(8), buffer, offset, {}, {}, ir::const_true(), {});
}

ir::Stmt store_byte(const std::string& buffer, const Expr& value) {
  return ir::Store::make(buffer, value, 0, {}, ir::const_true(), {});
}

/// Reorders the pieces of each group of pages, so that a run of addresses takes one from each page in turn.
Expr across_pages(const Expr& address, int piece_bytes) {
  const Expr piece = address % group_bytes / piece_bytes;
  return address / group_bytes * group_bytes + piece % pages_by_turns * page_bytes +
         piece / pages_by_turns * piece_bytes;
}

/// Fetches the piece whose turn comes a group of pages after this offset, into the second cache. Halide's own prefetch
/// is non-temporal, and Intel's cores drop such a line when it leaves the first.
ir::Stmt prefetch(const std::string& buffer, const Expr& offset, int piece_bytes, const Isa& isa) {
  constexpr int for_reading = 0;
  constexpr int second_cache = 2;
  constexpr int as_data = 1;
  const Expr start = Halide::reinterpret<uint64_t>(pointer(buffer));
  const Expr next = start + Halide::cast<uint64_t>(offset) + group_bytes;
  // Narrower tiles have too short a step to hide that arithmetic.
  const Expr piece = isa.vector_bytes >= line_bytes ? across_pages(next, piece_bytes) : next;
  std::vector<ir::Stmt> lines;
  for (int line = 0; line < piece_bytes; line += line_bytes) {
    const std::vector<Expr> arguments{Halide::reinterpret(Halide::Handle(), piece + line), for_reading, second_cache,
                                      as_data};
    lines.push_back(
        ir::Evaluate::make(ir::Call::make(Halide::Int(32), "llvm.prefetch.p0", arguments, ir::Call::Extern)));
  }
  return ir::Block::make(lines);
}

/// Runs `visit` of the offset of each line in so many bytes.
template <typename Visit>
ir::Stmt for_each_line(const Expr& start, const Expr& bytes, Visit visit) {
  return serial_loop("line", (bytes + (line_bytes - 1)) / line_bytes, visit(start + variable("line") * line_bytes));
}

Expr trip_of(const ir::For& loop) { return variable(loop.name) - loop.min; }

class Fetcher : public ir::IRMutator {
 public:
  Fetcher(const Stream& stream, const Isa& isa) : stream_(stream), isa_(isa) {}

 protected:
  using IRMutator::visit;

  ir::Stmt visit(const ir::LetStmt* let) override {
    lets_.push_back(let);
    ir::Stmt result = IRMutator::visit(let);
    lets_.pop_back();
    return result;
  }

  ir::Stmt visit(const ir::For* loop) override {
    FindLoad found(stream_.buffer);
    loop->body.accept(&found);
    loops_.push_back(loop);
    const bool is_step = !found.has_loop && found.offset.defined();
    const ir::Stmt body = is_step ? ir::Block::make(fetch(found.offset), loop->body)
                          : block_.defined()
                              ? ir::Block::make(fetch_share(*loop, std::exchange(block_, {})), loop->body)
                              : mutate(loop->body);
    loops_.pop_back();
    const ir::Stmt result = ir::For::make(loop->name, loop->min, loop->extent, loop->for_type, loop->partition_policy,
                                          loop->device_api, body);
    const bool starts_tile = before_tile_.defined() && (loops_.empty() || !is_summed(*loops_.back()));
    return starts_tile ? ir::Block::make(std::exchange(before_tile_, {}), result) : result;
  }

 private:
  static bool is_summed(const ir::For& loop) { return !loop.name.starts_with(buffer_name(0)); }

  /// Loads a byte of each line in the bursts that begin within the range.
  [[nodiscard]] ir::Stmt load_bursts(const Expr& start, const Expr& end) const {
    const int bytes = static_cast<int>(stream_.bytes);
    const auto boundary = [&](const Expr& offset) {
      return Halide::min((offset + (burst_bytes - 1)) / burst_bytes * burst_bytes, bytes);
    };
    // The last group is shifted back, to end with the weights.
    const Expr group = Halide::min(boundary(start) + variable("group") * group_bytes, bytes - group_bytes);
    const ir::Stmt loads = for_each_line(group, page_bytes, [&](const Expr& offset) {
      Expr all = byte_at(touched, 0);
      for (int page = 0; page < pages_by_turns; ++page) all = all | byte_at(stream_.buffer, offset + page * page_bytes);
      return store_byte(touched, all);
    });
    return serial_loop("group", (boundary(end) - boundary(start) + (group_bytes - 1)) / group_bytes, loads);
  }

  [[nodiscard]] ir::Stmt fetch_lines(const Expr& start, const Expr& bytes) const {
    return for_each_line(start, bytes,
                         [&](const Expr& offset) { return prefetch(stream_.buffer, offset, line_bytes, isa_); });
  }

  /// Each trip of the loop that uses a block fetches its share of a later one.
  [[nodiscard]] ir::Stmt fetch_share(const ir::For& loop, const Expr& block) const {
    const Expr share = stream_.bytes_for_block / loop.extent;
    return fetch_lines(block + stream_.bytes_for_block + trip_of(loop) * share, share);
  }

  /// What each step does. Prefetches are spread evenly over all the steps of all the rows that read these weights.
  ir::Stmt fetch(Expr start) {
    for (const ir::LetStmt* let : std::views::reverse(lets_)) start = ir::substitute(let->name, let->value, start);
    const bool is_blended = loops_.back()->name.starts_with(blended_name);
    Expr position = 0;
    Expr steps = 1;
    Expr passes = 1;
    Expr is_first_pass = ir::const_true();
    for (const ir::For* loop : std::views::reverse(loops_)) {
      if (!is_summed(*loop) && ir::expr_uses_var(start, loop->name)) break;
      position += trip_of(*loop) * steps * passes;
      if (!is_summed(*loop)) is_first_pass = is_first_pass && trip_of(*loop) == 0;
      (is_summed(*loop) ? steps : passes) *= loop->extent;
      start = ir::substitute(loop->name, loop->min, start);
      if (!isa_.is_jitted && loop->name.starts_with(blended_name)) block_ = start;
    }
    const Expr span = steps * stream_.bytes_for_step;
    if (isa_.is_jitted) {
      // A lone tile reads at an even pace, which the processor follows unaided.
      before_tile_ = ir::IfThenElse::make(is_blended ? is_first_pass : is_first_pass && passes > 1,
                                          load_bursts(start, start + span));
    }
    if (isa_.is_jitted || is_blended) return ir::Evaluate::make(0);
    const Expr offset = ir::simplify(start + span + position * (stream_.bytes_for_step / passes));
    if (stream_.bytes_for_step > most_piece_bytes) return fetch_lines(offset, stream_.bytes_for_step / passes);
    // Two passes cover all the weights.
    const int piece_bytes = static_cast<int>(std::bit_ceil<unsigned>(stream_.bytes_for_step / 2));
    return prefetch(stream_.buffer, offset, std::max(piece_bytes, line_bytes), isa_);
  }

  const Stream& stream_;
  const Isa& isa_;
  std::vector<const ir::LetStmt*> lets_;
  std::vector<const ir::For*> loops_;
  ir::Stmt before_tile_;
  Expr block_;  ///< Where the block starts that has just been blended.
};

/// Gives the loaded bytes a use, which never runs.
class KeepLoads : public ir::IRMutator {
 public:
  KeepLoads(std::string buffer, Expr zero) : buffer_(std::move(buffer)), zero_(std::move(zero)) {}

 protected:
  using IRMutator::visit;
  ir::Stmt visit(const ir::ProducerConsumer* stage) override {
    const ir::Stmt use = ir::IfThenElse::make(zero_ != 0, store_byte(buffer_, byte_at(touched, 0)));
    const ir::Stmt body = ir::Block::make({store_byte(touched, Halide::cast<uint8_t>(0)), stage, use});
    return ir::Allocate::make(touched, Halide::UInt(8), Halide::MemoryType::Stack, {1}, ir::const_true(), body);
  }

 private:
  std::string buffer_;
  Expr zero_;
};

}  // namespace

ir::Stmt fetch_ahead(const ir::Stmt& body, const Stream& stream, const Isa& isa, const Expr& zero) {
  if (stream.bytes < group_bytes) return body;
  const ir::Stmt fetching = Fetcher(stream, isa).mutate(body);
  return isa.is_jitted ? KeepLoads(stream.buffer, zero).mutate(fetching) : fetching;
}

}  // namespace sylvite::halide_gen
