#include "native/compile/toolchain.h"

#define XXH_INLINE_ALL
#include <unistd.h>
#include <xxhash.h>

#include "engine/ir/format.h"

namespace sylvite {
namespace {

namespace fs = std::filesystem;

Path find_in_wheel(const std::vector<Path>& folders, const Path& file) {
  for (const Path& folder : folders) {
    if (fs::exists(folder / file)) return fs::absolute(folder / file);
  }
  fail("cannot find {}; install the {} wheel beside Sylvite with pip", file.string(), file.begin()->string());
}

Path cache_folder() {
  for (const auto& [variable, suffix] :
       {std::pair("SYLVITE_CACHE", "."), {"XDG_CACHE_HOME", "sylvite"}, {"HOME", ".cache/sylvite"}}) {
    if (const char* value = std::getenv(variable); value != nullptr && *value != 0) return fs::absolute(value) / suffix;
  }
  return {};
}

}  // namespace

Toolchain::Toolchain(std::vector<Path> package_folders)
    : kernel_compiler(installation() / "bin" / "sylvite-kernels"),
      share(installation() / "share"),
      cache(cache_folder()) {
  package_folders.push_back(installation().parent_path());
  zig = find_in_wheel(package_folders, "ziglang/zig");
  halide_libraries = find_in_wheel(package_folders, "halide/lib64/libHalide.so").parent_path();
  std::error_code ignored;
  fs::create_directories(cache, ignored);
  // A container often has no home that can be written.
  if (access(cache.c_str(), W_OK) != 0) cache = (temporary_cache_ = std::make_unique<TemporaryFolder>())->path();
}

void Toolchain::cc(const std::vector<std::string>& arguments, const Path& folder) const {
  Command command{
      {zig, "cc"}, {{"ZIG_GLOBAL_CACHE_DIR", cache / "zig"}, {"ZIG_LOCAL_CACHE_DIR", folder / "zig"}}, folder};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  run(command);
}

std::string fingerprint(const std::vector<std::string_view>& parts) {
  XXH3_state_t state;
  XXH3_128bits_reset(&state);
  for (const std::string_view part : parts) {
    const uint64_t size = part.size();
    XXH3_128bits_update(&state, &size, sizeof size);
    XXH3_128bits_update(&state, part.data(), part.size());
  }
  const XXH128_hash_t hash = XXH3_128bits_digest(&state);
  return formatted("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace sylvite
