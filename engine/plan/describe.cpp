// Prints a plan for people.
#include "engine/ir/format.h"
#include "engine/plan/plan.h"

namespace sylvite {
namespace {

void describe(const Plan& plan, const Steps& steps, const std::string& indent, std::string& text) {
  for (const Step& step : steps) {
    text += indent + summarize(plan, step);
    if (step.flops != 0) text += formatted(", {} multiply-adds", floor_divide(step.flops, 2));
    const Vectors vectors = step.kind == Step::Kind::kernel ? plan.kernels[step.kernel].vectors : Vectors::all;
    if (vectors != Vectors::all) text += vectors == Vectors::none ? ", on the scalar unit" : ", with a scalar epilogue";
    text += (step.text.empty() || step.kind == Step::Kind::repeat ? "" : "  # " + step.text) + "\n";
    for (const Steps& block : step.blocks) {
      if (&block != step.blocks.data()) text += indent + "else\n";
      describe(plan, block, indent + "  ", text);
    }
  }
}

}  // namespace

std::string summarize(const Plan& plan, const Step& step) {
  switch (step.kind) {
    case Step::Kind::copy: return formatted("copy {} bytes", step.sizes[0]);
    case Step::Kind::fill: return formatted("fill {} elements", step.sizes[0] * step.sizes[1]);
    case Step::Kind::sort: return formatted("sort {} rows of {}", step.sizes[0], step.sizes[1]);
    case Step::Kind::check: return "check";
    case Step::Kind::bind: return "bind a size";
    case Step::Kind::push: return formatted("push {} bytes", step.sizes[0]);
    case Step::Kind::pop: return formatted("pop {} bytes", step.sizes[0]);
    case Step::Kind::if_else: return "if";
    case Step::Kind::while_loop: return "while";
    case Step::Kind::repeat: return formatted("repeat {} times", step.sizes[0]);
    case Step::Kind::kernel: break;
  }
  const Kernel& kernel = plan.kernels[step.kernel];
  Bindings sizes;
  for (size_t i = 0; i < step.sizes.size(); ++i) sizes[size_name(i)] = step.sizes[i];
  const auto extents = [&](const Loops& loops) {
    const auto extent = [&](const Loop& loop) {
      return formatted("{}{}", substitute(loop.extent, sizes), loop.name == kernel.vector_loop ? "v" : "");
    };
    return "[" + joined(loops, extent) + "]";
  };
  std::string text = formatted("kernel {}: {} {}", step.kernel, kernel.family, extents(kernel.loops));
  for (const size_t term : kernel.reductions()) text += " over " + extents(kernel.terms[term].loops);
  return text;
}

std::string describe(const Plan& plan) {
  std::string text;
  describe(plan, plan.steps, "", text);
  return text;
}

}  // namespace sylvite
