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

}  // namespace

void Build::cc(const Names& arguments) const {
  toolchain_.cc(Names{"-O2", "-fwrapv", "-fno-builtin", "-fno-strict-aliasing", "-ffp-contract=off", "-fno-math-errno",
                      "-g0", formatted("-DSYLVITE_OVERREAD={}", target_.machine.overread), "-I", toolchain_.share} +
                    arguments,
                work_.path());
}

void Build::link(const Names& arguments, const Path& output) const {
  cc(arguments + Names{"-s", "-o", output});
  fs::permissions(output, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                  fs::perm_options::remove);
}

Path Build::platform_source() const { return toolchain_.share / (target_.platform + ".c"); }

void Build::link_web(const Path& staging, const std::string& name) const {
  const auto link_module = [&](const std::string& program, const Path& module) {
    link({"-target", "wasm32-freestanding", "-msimd128", "-mbulk-memory", "-matomics", "-nostdlib", "-Wl,--no-entry",
          "-Wl,-z,stack-size=65536", "-Wl,--import-memory", "-Wl,--max-memory=4294901760", "@" + program + ".objects",
          toolchain_.share / "instance.c", platform_source()},
         module);
  };
  link_module("program", staging / web::module_file);
  if (has_relaxed_) link_module("relaxed", staging / web::relaxed_file);
  write_web_package(staging, name, plan_, work_.path() / weights_file, is_inline_);
}

void Build::link_library(const Path& staging, const std::string& name) const {
  const Path& share = toolchain_.share;
  const Names defined{"-DSYLVITE_NAME=" + name, formatted("-DSYLVITE_FIRST_ISA={}", first_isa_),
                      formatted("-DSYLVITE_LAST_ISA={}", last_isa_), "-include", share / "names.h"};
  const Names bare = defined + Names{"-ffreestanding", "-fno-stack-protector"};
  const Names common{"@program.objects", share / "instance.c"};
  Names emulated = common + Names{share / "device.c"};
  if (target_.is_static_library()) {
    // The SDK loads a user's code as a shared object.
    const Path& work = work_.path();
    for (const Path& source : {work / "program.c", share / "instance.c", platform_source()})
      cc(target_.library_flags + bare + Names{"-fPIC", "-c", source, "-o", source.stem().string() + ".o"});
    emulated = {staging / archive_file};
    run({.arguments = {toolchain_.zig, "ar", "rcsD", staging / archive_file, "instance.o", target_.platform + ".o",
                       "@program.objects"},
         .folder = work});
  } else {
    write_file(work_.path() / "exports",
               formatted("{{ global: {0}_create; {0}_run; {0}_run_into; {0}_destroy; {0}_set_threads; "
                         "{0}_set_cancelled; {0}_get_state; {0}_set_state; {0}_reset_state; local: *; }};\n",
                         name));
    link(target_.library_flags + defined + common +
             Names{platform_source(), "-shared", "-fPIC", "-Wl,--version-script=exports", "-Wl,-z,defs"},
         staging / library_file);
  }
  if (!target_.emulated_flags.empty()) {
    link(target_.emulated_flags + bare + Names{"-nostdlib", "-static", "-rtlib=compiler-rt", share / "emulated.c"} +
             emulated,
         staging / emulated_file);
  }
  write_file(staging / header_file, c_header(share, name, plan_));
}

}  // namespace sylvite
