// The last step of a build: each target's files, from the host program and the kernels' objects.
#include "engine/ir/format.h"
#include "engine/plan/host.h"
#include "native/compile/build.h"
#include "native/compile/web_package.h"
#include "web/package.h"

namespace sylvite {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

Names operator+(Names first, const Names& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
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

std::string c_header(const Path& share, const std::string& name, const Plan& plan) {
  return replaced(read_file(share / header_file), {{"#include \"tensor.h\"\n", read_file(share / "tensor.h")},
                                                   {"// SYLVITE_SIGNATURE\n", signature_comment(plan)},
                                                   {"SYLVITE_NAME", name},
                                                   {"SYLVITE_PARAMETER_COUNT", std::to_string(plan.parameters.size())},
                                                   {"SYLVITE_INPUT_COUNT", std::to_string(plan.inputs.size())},
                                                   {"SYLVITE_OUTPUT_COUNT", std::to_string(plan.outputs.size())}});
}

bool has_short_floats(const Kernel& kernel) {
  return std::ranges::any_of(kernel.terms, [](const Term& term) {
    return term.element == Element::float16 || term.element == Element::bfloat16;
  });
}

}  // namespace

Names Build::c_flags() const {
  return {"-O2",
          "-fwrapv",
          "-fno-builtin",
          "-fno-strict-aliasing",
          "-ffp-contract=off",
          "-fno-math-errno",
          "-g0",
          formatted("-DSYLVITE_OVERREAD={}", target_.machine.overread),
          "-I",
          toolchain_.share};
}

Names Build::runtime_objects(const Names& flags, Names stems) const {
  for (std::string& stem : stems)
    stem = toolchain_.compile_object(toolchain_.share / stem.append(".c"), c_flags() + flags, work_.path());
  return stems;
}

Names Build::program_objects(const Names& flags, const std::string& program) const {
  toolchain_.compile_object(work_.path() / (program + ".c"), c_flags() + flags, work_.path());
  return {"@" + program + ".objects"};
}

void Build::link(const Names& arguments, const Path& output) const {
  toolchain_.cc(c_flags() + arguments + Names{"-s", "-o", output}, work_.path());
  fs::permissions(output, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                  fs::perm_options::remove);
}

void Build::link_web(const Path& staging, const std::string& name) const {
  const Names flags{"-target", "wasm32-freestanding", "-msimd128", "-mbulk-memory", "-matomics"};
  const Names runtime = runtime_objects(flags, {"instance", target_.platform});
  const auto link_module = [&](const std::string& program, const Path& module) {
    link(flags +
             Names{"-nostdlib", "-Wl,--no-entry", "-Wl,-z,stack-size=65536", "-Wl,--import-memory",
                   "-Wl,--max-memory=4294901760"} +
             program_objects(flags, program) + runtime,
         module);
  };
  link_module("program", staging / web::module_file);
  if (has_relaxed_) link_module("relaxed", staging / web::relaxed_file);
  write_web_package(staging, name, plan_, work_.path() / weights_file, least_weight_, is_inline_);
}

void Build::link_library(const Path& staging, const std::string& name) const {
  const Path& share = toolchain_.share;
  const Names defined{"-DSYLVITE_NAME=" + name, formatted("-DSYLVITE_FIRST_ISA={}", first_isa_),
                      formatted("-DSYLVITE_LAST_ISA={}", last_isa_), "-include", share / "names.h"};
  const Names bare = defined + Names{"-ffreestanding", "-fno-stack-protector"};
  // Hexagon's SDK too loads a user's code as a shared object.
  const Names flags = target_.library_flags + (target_.is_static_library() ? bare : defined) + Names{"-fPIC"};
  // In an archive, the runtime must come before the kernels, whose weak symbols it replaces.
  const Names objects = runtime_objects(flags, {"instance", target_.platform}) + program_objects(flags, "program");
  if (target_.is_static_library()) {
    run({.arguments = Names{toolchain_.zig, "ar", "rcsD", staging / archive_file} + objects, .folder = work_.path()});
  } else {
    write_file(work_.path() / "exports",
               formatted("{{ global: {0}_create; {0}_run; {0}_run_into; {0}_destroy; {0}_set_threads; "
                         "{0}_set_cancelled; {0}_get_state; {0}_set_state; {0}_reset_state; local: *; }};\n",
                         name));
    // zig takes longer to build compiler-rt than most models take to compile. Only 16-bit floats may call it.
    const char* const helpers =
        std::ranges::any_of(plan_.kernels, has_short_floats) ? "-rtlib=compiler-rt" : "-rtlib=none";
    link(flags + Names{"-shared", "-Wl,--version-script=exports", "-Wl,-z,defs", helpers} + objects,
         staging / library_file);
  }
  if (!target_.emulated_flags.empty()) {
    const Names emulated = target_.emulated_flags + bare;
    const Names harness = runtime_objects(emulated, {"emulated"});
    const Names model = target_.is_static_library()
                            ? Names{staging / archive_file}
                            : program_objects(emulated, "program") + runtime_objects(emulated, {"instance", "device"});
    link(emulated + Names{"-nostdlib", "-static", "-rtlib=compiler-rt"} + harness + model, staging / emulated_file);
  }
  write_file(staging / header_file, c_header(share, name, plan_));
}

}  // namespace sylvite
