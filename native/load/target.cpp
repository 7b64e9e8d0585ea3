#include "native/load/target.h"

#include <algorithm>

#include "engine/ir/format.h"
#include "web/package.h"

namespace sylvite {
namespace {

#ifdef __aarch64__
constexpr const char* host = "aarch64";
#else
constexpr const char* host = "native";
#endif

}  // namespace

bool TargetTraits::is_host() const { return name == host; }

const std::vector<TargetTraits>& targets() {
  // zig's compiler-rt lacks the functions with which LLVM would save registers.
  static const TargetTraits::Names hexagon_flags{
      "-target", "hexagon-linux-none",         "-mcpu=hexagonv66", "-mllvm", "-spill-func-threshold=99",
      "-mllvm",  "-spill-func-threshold-Os=99"};
  // engine/runtime/linux_isa.h picks an instruction set by its position here.
  static const std::vector<TargetTraits> table{
      {"web", wasm_machine, {"wasm"}, {web::module_file, "index.js", "index.d.ts", "package.json"}, "web"},
      {"native",
       x86_machine,
       {"sse", "avx2", "avx512", "vnni", "amx"},
       {library_file, header_file},
       "linux",
       {"-target", "x86_64-linux-gnu.2.28", "-mcpu=x86_64_v2"}},
      {"aarch64",
       arm_machine,
       {"neon", "dot"},
       {library_file, header_file, emulated_file},
       "linux",
       {"-target", "aarch64-linux-gnu.2.28"},
       {"-target", "aarch64-linux-none"}},
      {"hexagon",
       hexagon_machine,
       {"hvx"},
       {archive_file, header_file, emulated_file},
       "device",
       hexagon_flags,
       hexagon_flags},
  };
  return table;
}

std::vector<std::string> target_names() {
  std::vector<std::string> names;
  for (const TargetTraits& target : targets()) names.push_back(target.name);
  return names;
}

const TargetTraits& target_named(const std::string& name) {
  static const TargetTraits emscripten{emscripten_target, wasm_machine,
                                       {"wasm"},          {archive_file, header_file},
                                       "emscripten",      {"-target", "wasm32-wasi", "-msimd128"}};
  if (name == emscripten.name) return emscripten;
  const auto found = std::ranges::find(targets(), name, &TargetTraits::name);
  if (found == targets().end()) fail("there is no target {}; choose from {}", quote(name), joined(target_names()));
  return *found;
}

const TargetTraits& chosen_target(const std::string& name) { return target_named(name == "native" ? host : name); }

}  // namespace sylvite
