// The compile driver: from a graph to a compiled folder.
#pragma once

#include "engine/passes/passes.h"
#include "engine/plan/plan.h"
#include "native/compile/kernels.h"
#include "native/load/model.h"

namespace sylvite {

struct CompileOptions {
  std::string target = "web";  ///< Or "native", "aarch64" or "hexagon".
  std::vector<Rule> rules{};   ///< Applied before composites are inlined.
  bool profile = false;        ///< Adds an output with the time of each step.
  Progress progress{};
  std::vector<Path> package_folders{};  ///< Where pip put Halide and zig, if not beside Sylvite.
  bool is_inline = false;               ///< Whether a web model's index.js holds all its other files.
  std::string only_isa{};               ///< If the target has this instruction set, the model gets no other.
  bool runs_only_here = false;          ///< Leaves out the instruction sets that this processor would not choose.

  // For tests of the compiler.
  bool optimizes = true;  ///< Without it, composites are inlined and no other pass runs.
  std::function<void(Plan&)> edit_plan{};
};

/// Optimises a copy of the graph and plans it for the target.
Plan plan_for(const Graph& graph, const CompileOptions& options);

/// A model compiled up to its objects. The last step needs the folder, since that names the C API.
class Build {
 public:
  Build(const Graph& graph, const CompileOptions& options);

  /// An earlier model in the folder stays whole if this fails, and other files always do.
  void save(const Path& folder) const;
  /// Without its weights.
  [[nodiscard]] const Plan& plan() const { return plan_; }

 private:
  /// Of the target's instruction sets.
  void choose_isas(const Graph& graph, const CompileOptions& options);
  /// Compiles a plan's kernels and writes its host program, under the name `program`.
  void generate(const std::string& program, const Plan& plan, const std::vector<std::string>& isas,
                const std::string& header, const Progress& progress) const;
  /// The program of a second web module, with relaxed instructions. False if the model would gain nothing.
  [[nodiscard]] bool generate_relaxed(const Graph& graph, const CompileOptions& options, const std::string& header);
  void link_web(const Path& staging, const std::string& name) const;
  void link_library(const Path& staging, const std::string& name) const;
  void link(const std::vector<std::string>& arguments, const Path& output) const;
  [[nodiscard]] std::vector<std::string> c_flags() const;
  [[nodiscard]] std::vector<std::string> runtime_objects(const std::vector<std::string>& flags,
                                                         std::vector<std::string> stems) const;
  /// Compiles a host program. Gives the arguments that link it and its kernels.
  [[nodiscard]] std::vector<std::string> program_objects(const std::vector<std::string>& flags,
                                                         const std::string& program) const;

  const TargetTraits& target_;
  ptrdiff_t first_isa_ = 0;  ///< Among the target's.
  ptrdiff_t last_isa_ = std::ssize(target_.isas) - 1;
  Toolchain toolchain_;
  Plan plan_;
  bool has_relaxed_ = false;
  int least_weight_ = 0;  ///< That the relaxed dot product may be given.
  bool is_inline_ = false;
  TemporaryFolder work_;
};

std::unique_ptr<Model> load_build(const Build& build, int threads = 1);

void compile(const Graph& graph, const Path& folder, const CompileOptions& options = {});

}  // namespace sylvite
