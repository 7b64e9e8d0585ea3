#include "native/compile/build.h"

#include <algorithm>
#include <cctype>
#include <ostream>

#include "engine/ir/format.h"
#include "engine/ir/verify.h"
#include "engine/passes/passes.h"
#include "engine/passes/specialize.h"
#include "engine/plan/host.h"
#include "engine/plan/interleave.h"
#include "engine/runtime/linux_isa.h"
#include "native/compile/web_package.h"
#include "native/load/manifest.h"
#include "web/package.h"

namespace sylvite {
namespace {

namespace fs = std::filesystem;

// Half of 4 GiB is left for a call's tensors.
constexpr int64_t most_weights_in_32_bits = size_limit;

/// Ties the file to the code that was compiled with it. Gives the header.
std::string write_weights(const Plan& plan, const Path& path) {
  std::vector<std::string_view> parts;
  for (const Tensor& weight : plan.weights) parts.push_back(weight.characters());
  std::string header = formatted("sylvite weights {} {}\n", folder_format_version, fingerprint(parts));
  header.resize(alignment);
  const Ints offsets = weight_offsets(plan);
  write_file(path, [&](std::ostream& file) {
    file << header;
    for (size_t i = 0; i < parts.size(); ++i) {
      file << parts[i] << std::string(offsets[i + 1] - offsets[i] - std::ssize(parts[i]), '\0');
    }
  });
  return header;
}

/// The folder's name, as a C identifier.
std::string model_name(const Path& folder) {
  const Path whole = fs::absolute(folder).lexically_normal();
  std::string name = (whole.has_filename() ? whole : whole.parent_path()).filename();
  std::ranges::replace_if(name, [](unsigned char c) { return c > 127 || std::isalnum(c) == 0; }, '_');
  // The runtime's own names start with "sylvite".
  return is_identifier(name) && !name.starts_with("sylvite") ? name : "model_" + name;
}

Plan plan_on(const Machine& machine, const Graph& graph, const CompileOptions& options) {
  verify(graph);
  const std::unique_ptr<Graph> copy = specialize(graph);
  options.optimizes ? optimize(*copy, options.rules) : inline_calls(*copy);
  const SampleAxes samples = options.profile ? SampleAxes{} : sample_axes(*copy);
  Plan plan = make_plan(*copy, machine);
  plan.samples = samples;
  if (options.profile) add_profile_output(plan);
  if (options.edit_plan) options.edit_plan(plan);
  return plan;
}

}  // namespace

Plan plan_for(const Graph& graph, const CompileOptions& options) {
  return plan_on(chosen_target(options.target).machine, graph, options);
}

Build::Build(const Graph& graph, const CompileOptions& options)
    : target_(chosen_target(options.target)),
      toolchain_(options.package_folders),
      plan_(plan_for(graph, options)),
      is_inline_(options.is_inline) {
  const bool is_web = target_.name == "web";
  if ((is_web || target_.is_static_library()) && weight_offsets(plan_).back() > most_weights_in_32_bits)
    fail("the weights are over the limit of 2 GiB for {}", target_.name);
  if (is_inline_) check_inline(target_.name, weight_offsets(plan_).back());
  choose_isas(graph, options);
  const auto all = target_.isas.begin();
  const std::vector<std::string> isas(all + first_isa_, all + last_isa_ + 1);
  const std::string header = write_weights(plan_, work_.path() / weights_file);
  generate("program", plan_, isas, header, options.progress);
  has_relaxed_ = is_web && options.only_isa != "wasm" && generate_relaxed(graph, options, header);
  plan_.weights.clear();
}

void Build::choose_isas(const Graph& graph, const CompileOptions& options) {
  // Few servers lack AVX2, so SSE is worth its compile time only where every machine must agree.
  if (target_.isas[0] == "sse" && !graph.is_exact) first_isa_ = 1;
  // The matrix unit needs leave from Linux, which a model without products of bytes should not ask for.
  if (target_.isas.back() == "amx" && std::ranges::none_of(plan_.kernels, &Kernel::dot)) --last_isa_;
  if (const auto only = std::ranges::find(target_.isas, options.only_isa); only != target_.isas.end())
    first_isa_ = last_isa_ = only - target_.isas.begin();
  else if (options.runs_only_here && target_.is_host())
    first_isa_ = last_isa_ = sylvite_chosen_isa(static_cast<int>(last_isa_));
}

bool Build::generate_relaxed(const Graph& graph, const CompileOptions& options, const std::string& header) {
  // Quantising turns a last bit into a whole step, so a model of bytes keeps the same floats in every browser.
  if (std::ranges::none_of(plan_.kernels, &Kernel::dot)) {
    const auto is_large_product = [](const Kernel& kernel) { return kernel.panel != 0 && kernel.splits; };
    if (graph.is_exact || std::ranges::none_of(plan_.kernels, is_large_product)) return false;
    generate("relaxed", plan_, {"fused"}, header, options.progress);
    return true;
  }
  Plan relaxed = plan_on(relaxed_machine, graph, options);
  if (!share_weights(plan_, relaxed) || (options.profile && !share_profile(plan_, relaxed))) return false;
  const auto has_large_weights = [](const Kernel& kernel) {
    return kernel.dot && kernel.terms[kernel.reductions()[0]].loops.back().extent != Dim(wasm_machine.dot_depth) &&
           !kernel.has_small_weights;
  };
  least_weight_ = std::ranges::any_of(relaxed.kernels, has_large_weights) ? INT8_MIN : -small_weight;
  generate("relaxed", relaxed, {"relaxed"}, header, options.progress);
  return true;
}

void Build::generate(const std::string& program, const Plan& plan, const std::vector<std::string>& isas,
                     const std::string& header, const Progress& progress) const {
  const auto symbols = compile_kernels(plan.kernels, isas, toolchain_, work_.path(), progress);
  write_file(work_.path() / (program + ".c"), host_program(plan, symbols, header));
  // Linking in the plan's order keeps the output's bytes the same from machine to machine.
  std::string objects = program + ".o\n";
  std::set<std::string> listed;
  for (const std::vector<std::string>& versions : symbols) {
    for (const std::string& symbol : versions) objects += listed.insert(symbol).second ? symbol + ".o\n" : "";
  }
  write_file(work_.path() / (program + ".objects"), objects);
}

void Build::save(const Path& folder) const {
  const std::string name = model_name(folder);
  std::vector<std::string> extras = extra_files_of(target_.name);
  if (!has_relaxed_) std::erase(extras, web::relaxed_file);
  replace_folder(folder, target_.name, [&](const Path& staging) {
    target_.name == "web" ? link_web(staging, name) : link_library(staging, name);
    fs::copy_file(work_.path() / weights_file, staging / weights_file);
    write_file(staging / manifest_file,
               to_text({target_.name, name, plan_.inputs, plan_.outputs, plan_.parameters, extras, plan_.samples}));
  });
}

std::unique_ptr<Model> load_build(const Build& build, int threads) {
  // A loaded model no longer needs its files.
  const TemporaryFolder folder;
  build.save(folder.path() / "model");
  return load(folder.path() / "model", threads);
}

void compile(const Graph& graph, const Path& folder, const CompileOptions& options) {
  check_destination(folder, chosen_target(options.target).name);
  Build(graph, options).save(folder);
}

}  // namespace sylvite
