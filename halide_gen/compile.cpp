#include "halide_gen/compile.h"

#include <fstream>
#include <regex>

#include "halide_gen/bytes.h"
#include "halide_gen/constants.h"
#include "halide_gen/hexagon.h"
#include "halide_gen/hide.h"
#include "halide_gen/lowered.h"
#include "halide_gen/matrix.h"
#include "halide_gen/relaxed.h"
#include "halide_gen/schedule.h"
#include "halide_gen/split.h"
#include "halide_gen/unroll.h"

namespace sylvite::halide_gen {
namespace {

namespace ir = Halide::Internal;
using Halide::Expr;

std::string pointer_name(const std::string& buffer) { return buffer + "_pointer"; }

/// Replaces each halide_buffer_t with a bare pointer. The pipeline fixes the output's shape, and an input is flat and
/// addressed from its pointer, in either direction.
class UsePointers : public ir::IRMutator {
 protected:
  using IRMutator::visit;
  ir::Stmt visit(const ir::AssertStmt* /*assertion*/) override { return ir::Evaluate::make(0); }
  Expr visit(const ir::Call* call) override {
    if (call->name == ir::Call::buffer_get_min) return 0;
    if (call->name != ir::Call::buffer_get_host) return IRMutator::visit(call);
    const std::string& buffer = call->args[0].as<ir::Variable>()->name;
    return pointer(pointer_name(buffer.substr(0, buffer.find_first_of(".$"))));
  }
};

Scheduled schedule(Algorithm& algorithm, Width width) {
  switch (algorithm.kernel.family) {
    case Family::scalar:
    case Family::map: return schedule_map(algorithm, width);
    case Family::row: return schedule_row(algorithm, width);
    case Family::column: return schedule_column(algorithm, width);
    case Family::tile:
      return suits_blocks(algorithm) ? schedule_blocks(algorithm, width) : schedule_tile(algorithm, width);
    case Family::scatter: break;
  }
  return {algorithm.scattered_output()};
}

bool compares_floats(const Kernel& kernel) {
  return std::ranges::any_of(kernel.terms, [&](const Term& term) {
    return term.kind == Term::Kind::map && term.element == Element::boolean &&
           is_float(kernel.terms[term.operands[0]].element);
  });
}

ir::Stmt lower(const Algorithm& algorithm, const Scheduled& scheduled, Width width, const Halide::Target& target) {
  Halide::Func output = scheduled.output;
  // Peeling a loop's last trip would double the code to save a `min`.
  output.never_partition_all();
  const Halide::Module module = Halide::Pipeline(output).compile_to_module(algorithm.arguments, "kernel", target);
  ir::Stmt body = UsePointers().mutate(module.get_function_by_name("kernel").body);
  if (scheduled.overlap) body = skip_overlap(body, *scheduled.overlap);
  const Expr output_pointer = pointer(pointer_name(buffer_name(0)));
  // LLVM learns from a store that its pointer is not null, but not that it differs from 1.
  const Expr zero = Halide::cast<int32_t>(Halide::reinterpret<uint64_t>(output_pointer) == 1);
  if (algorithm.isa.is_jitted && algorithm.kernel.family == Family::tile) body = pin_epilogue_loads(body, zero);
  body = hide_negative_indices(ir::simplify(body), zero);
  if (width == Width::matrix) body = use_matrix_unit(body, algorithm, matrix_tile(algorithm).value());
  const bool is_hexagon = target.arch == Halide::Target::Hexagon;
  // Loads in place of prefetches pay only for weights in main memory.
  if (scheduled.stream && !is_hexagon && (algorithm.kernel.streams || !algorithm.isa.is_jitted))
    body = fetch_ahead(body, *scheduled.stream, algorithm.isa, zero);
  body = sum_bytes_within_lanes(body, byte_sums_of(algorithm));
  if (algorithm.isa.name == "relaxed" && algorithm.kernel.dot)
    body = use_relaxed_dot(ir::substitute_in_all_lets(body), algorithm.kernel.has_small_weights, zero);
  if (algorithm.isa.is_jitted && compares_floats(algorithm.kernel)) body = hide_selections(body, zero);
  if (algorithm.isa.is_jitted) body = load_constants(body, zero);
  if (algorithm.isa.name == "fused") body = use_relaxed_multiply_add(body);
  if (is_relaxed(algorithm.isa.name) && algorithm.kernel.is_large_tile() && width == Width::full)
    body = unroll_steps(body);
  if (is_hexagon) body = mend_for_hexagon(body);
  return algorithm.kernel.splits ? split_into_parts(body, buffer_name(0)) : body;
}

/// The schedule of this width, and the narrower ones for the sizes that it cannot take.
ir::Stmt lower_from(Width width, const Kernel& kernel, const Isa& isa, const Halide::Target& target,
                    const Expr& refused = {}) {
  Algorithm algorithm(kernel, isa);
  const Scheduled scheduled = schedule(algorithm, width);
  const Expr condition = ir::simplify(scheduled.condition);
  if (ir::is_const_one(condition)) return lower(algorithm, scheduled, width, target);
  ir::Stmt narrower = lower_from(static_cast<Width>(static_cast<int>(width) + 1), kernel, isa, target, condition);
  if (refused.defined() && ir::equal(condition, refused)) return narrower;
  return ir::IfThenElse::make(condition, lower(algorithm, scheduled, width, target), narrower);
}

/// Says that adding a constant to an address does not wrap, so that a WebAssembly load can do it. That holds if the
/// same block reads the address itself, or the constant is small: no kernel reaches the far end of the stack.
std::string allow_offsets(const std::string& llvm_text) {
  constexpr int unreached_bytes = 20'000;
  const std::regex step("getelementptr (i8, (ptr [^,]*), i32 ([0-9]{1,9})\n)");
  const auto block_around = [&](size_t place) {
    const size_t start = llvm_text.rfind("\n\n", place);
    return std::string_view(llvm_text).substr(start, llvm_text.find("\n\n", place) - start);
  };
  std::string allowed;
  size_t copied = 0;
  for (std::sregex_iterator each(llvm_text.begin(), llvm_text.end(), step); each != std::sregex_iterator(); ++each) {
    const size_t place = each->position(1);
    if (std::stoi(each->str(3)) < unreached_bytes ||
        block_around(place).find(each->str(2) + ", align") != std::string_view::npos) {
      allowed += llvm_text.substr(copied, place - copied) + "nuw ";
      copied = place;
    }
  }
  return allowed + llvm_text.substr(copied);
}

}  // namespace

void compile_kernel(const Kernel& kernel, const Isa& isa, const std::string& symbol, const std::string& path) {
  // Halide reads this when it first starts LLVM.
  if (isa.llvm_arguments != nullptr) setenv("HL_LLVM_ARGS", isa.llvm_arguments, 1);
  const Halide::Target target(std::string(isa.halide_target) + "-no_runtime-no_asserts-no_bounds_query-strict_float");
  std::vector<Halide::Argument> arguments;
  const auto add_argument = [&](const std::string& name, const Halide::Type& type) {
    arguments.emplace_back(name, Halide::Argument::InputScalar, type, 0, Halide::ArgumentEstimates{});
  };
  for (size_t i = 0; i < kernel.buffer_count; ++i) add_argument(pointer_name(buffer_name(i)), Halide::Handle());
  for (size_t i = 0; i < kernel.size_count; ++i) add_argument(size_name(i), Halide::Int(64));
  if (kernel.splits) {
    for (const char* name : {part_name, parts_name}) add_argument(name, Halide::Int(32));
  }

  Halide::Module module(symbol, target);
  module.set_any_strict_float(true);
  const Width widest = kernel.vectors == Vectors::none       ? Width::scalar
                       : matrix_tile(Algorithm(kernel, isa)) ? Width::matrix
                                                             : Width::full;
  const ir::Stmt body = lower_from(widest, kernel, isa, target);
  module.append(ir::LoweredFunc(symbol, arguments, kernel.splits && isa.is_jitted ? allow_idling(body) : body,
                                Halide::LinkageType::External));
  using Output = Halide::OutputFileType;
  module.compile({{path.ends_with(".stmt") ? Output::stmt
                   : path.ends_with(".s")  ? Output::assembly
                   : path.ends_with(".ll") ? Output::llvm_assembly
                                           : Output::object,
                   path}});
  if (!path.ends_with(".ll")) return;
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  std::ofstream(path) << allow_offsets(define_placeholders(text.str()));
}

}  // namespace sylvite::halide_gen
