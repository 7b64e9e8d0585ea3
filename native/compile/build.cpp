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
#include "native/compile/web_package.h"
#include "native/load/manifest.h"
#include "web/package.h"

namespace sylvite {
namespace {

namespace fs = std::filesystem;

// wasm32 addresses 4 GiB. Half is left for a call's tensors.
constexpr int64_t most_web_weights = size_limit;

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

std::string signature_comment(const Plan& plan) {
  std::string text;
  for (const auto& [role, ports] :
       {std::pair("input", &plan.inputs), {"output", &plan.outputs}, {"parameter", &plan.parameters}}) {
    for (size_t i = 0; i < ports->size(); ++i) {
      const Port& port = (*ports)[i];
      text += "// " + c_comment(formatted("{} {}: {} is {}", role, i, quote(port.name), port.type)) + "\n";
    }
  }
  return text;
}

Plan plan_on(const Machine& machine, const Graph& graph, const CompileOptions& options) {
  verify(graph);
  const std::unique_ptr<Graph> copy = specialize(graph);
  optimize(*copy, options.rules);
  Plan plan = make_plan(*copy, machine);
  if (options.profile) add_profile_output(plan);
  return plan;
}

}  // namespace

Plan plan_for(const Graph& graph, const CompileOptions& options) {
  files_of(options.target);
  return plan_on(options.target == "web" ? wasm_machine : x86_machine, graph, options);
}

Build::Build(const Graph& graph, const CompileOptions& options)
    : target_(options.target), toolchain_(options.package_folders), plan_(plan_for(graph, options)) {
  if (target_ == "web" && weight_offsets(plan_).back() > most_web_weights)
    fail("the weights are over the web's limit of 2 GiB");
  // engine/runtime/linux.c picks by position in this list.
  const auto isas =
      target_ == "web" ? std::vector<std::string>{"wasm"} : std::vector<std::string>{"avx2", "avx512", "vnni"};
  is_inline_ = options.is_inline;
  if (is_inline_) check_inline(target_, weight_offsets(plan_).back());
  const std::string header = write_weights(plan_, work_.path() / weights_file);
  generate("program", plan_, isas, header, options.progress);
  if (target_ == "web" && std::ranges::any_of(plan_.kernels, &Kernel::dot)) {
    Plan relaxed = plan_on(relaxed_machine, graph, options);
    // A profile's steps must be those of `plan_`.
    has_relaxed_ =
        share_weights(plan_, relaxed) && (!options.profile || count_steps(relaxed.steps) == count_steps(plan_.steps));
    if (has_relaxed_) generate("relaxed", relaxed, {"relaxed"}, header, options.progress);
  }
  plan_.weights.clear();
}

void Build::generate(const std::string& program, const Plan& plan, const std::vector<std::string>& isas,
                     const std::string& header, const Progress& progress) const {
  const auto symbols = compile_kernels(plan.kernels, isas, toolchain_, work_.path(), progress);
  write_file(work_.path() / (program + ".c"), host_program(plan, symbols, header));
  // Linking in the plan's order keeps the output's bytes the same from machine to machine.
  std::string objects = program + ".c\n";
  std::set<std::string> listed;
  for (const std::vector<std::string>& versions : symbols) {
    for (const std::string& symbol : versions) objects += listed.insert(symbol).second ? symbol + ".o\n" : "";
  }
  write_file(work_.path() / (program + ".objects"), objects);
}

void Build::link(const std::string& program, std::vector<std::string> arguments, const std::string& platform,
                 const Path& output) const {
  arguments.insert(arguments.end(), {"-fwrapv", "-fno-builtin", "-fno-strict-aliasing", "-ffp-contract=off",
                                     "-fno-math-errno", "-g0", "-s", "-I", toolchain_.share, "@" + program + ".objects",
                                     toolchain_.share / "instance.c", toolchain_.share / platform, "-o", output});
  toolchain_.cc(arguments, work_.path());
  fs::permissions(output, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                  fs::perm_options::remove);
}

void Build::link_web(const Path& staging, const std::string& name) const {
  const auto link_module = [&](const std::string& program, const Path& module) {
    link(program,
         {"-target", "wasm32-freestanding", "-O2", "-msimd128", "-mbulk-memory", "-matomics", "-nostdlib",
          "-Wl,--no-entry", "-Wl,-z,stack-size=65536", "-Wl,--import-memory", "-Wl,--max-memory=4294901760"},
         "web.c", module);
  };
  link_module("program", staging / web::module_file);
  if (has_relaxed_) link_module("relaxed", staging / web::relaxed_file);
  write_web_package(staging, name, plan_, work_.path() / weights_file, is_inline_);
}

void Build::link_native(const Path& staging, const std::string& name) const {
  write_file(work_.path() / "exports",
             formatted("{{ global: {0}_create; {0}_run; {0}_run_into; {0}_destroy; {0}_set_threads; "
                       "{0}_set_cancelled; {0}_get_state; {0}_set_state; {0}_reset_state; local: *; }};\n",
                       name));
  link("program",
       {"-target", "x86_64-linux-gnu.2.28", "-mcpu=x86_64_v2", "-O2", "-shared", "-fPIC", "-DSYLVITE_NAME=" + name,
        "-Wl,--version-script=exports", "-Wl,-z,defs"},
       "linux.c", staging / library_file);
  write_file(staging / "model.h", replaced(read_file(toolchain_.share / "model.h"),
                                           {{"#include \"tensor.h\"\n", read_file(toolchain_.share / "tensor.h")},
                                            {"// SYLVITE_SIGNATURE\n", signature_comment(plan_)},
                                            {"SYLVITE_NAME", name},
                                            {"SYLVITE_PARAMETER_COUNT", std::to_string(plan_.parameters.size())},
                                            {"SYLVITE_INPUT_COUNT", std::to_string(plan_.inputs.size())},
                                            {"SYLVITE_OUTPUT_COUNT", std::to_string(plan_.outputs.size())}}));
}

void Build::save(const Path& folder) const {
  const std::string name = model_name(folder);
  std::vector<std::string> extras = extra_files_of(target_);
  if (!has_relaxed_) std::erase(extras, web::relaxed_file);
  replace_folder(folder, target_, [&](const Path& staging) {
    target_ == "web" ? link_web(staging, name) : link_native(staging, name);
    fs::copy_file(work_.path() / weights_file, staging / weights_file);
    write_file(staging / manifest_file,
               to_text({target_, name, plan_.inputs, plan_.outputs, plan_.parameters, extras}));
  });
}

std::unique_ptr<Model> load_build(const Build& build, int threads) {
  // A loaded model no longer needs its files.
  const TemporaryFolder folder;
  build.save(folder.path() / "model");
  return load(folder.path() / "model", threads);
}

void compile(const Graph& graph, const Path& folder, const CompileOptions& options) {
  check_destination(folder, options.target);
  Build(graph, options).save(folder);
}

}  // namespace sylvite
