#include "native/compile/toolchain.h"

#define XXH_INLINE_ALL
#include <unistd.h>
#include <xxhash.h>

#include <set>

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

std::string Toolchain::compile_object(const Path& source, std::vector<std::string> flags, const Path& folder) const {
  const std::string object = source.filename().replace_extension("o");
  flags.insert(flags.end(), {"-c", source.filename(), "-o", object});
  std::string sources = read_file(source);
  for (const Path& file : std::set<Path>(fs::directory_iterator(share), {})) {
    if (file.extension() == ".h" || file.extension() == ".c") sources += read_file(file);
  }
  const std::string command = joined(flags, quote);
  const Path cached = cache / "runtime" / (fingerprint({std::to_string(fs::file_size(zig)), command, sources}) + ".o");
  if (!fs::exists(cached)) {
    fs::create_directories(cached.parent_path());
    const TemporaryFolder fresh(cached.parent_path());
    fs::copy_file(source, fresh.path() / source.filename());
    cc(flags, fresh.path());
    fs::rename(fresh.path() / object, cached);
  }
  fs::copy_file(cached, folder / object, fs::copy_options::overwrite_existing);
  return object;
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
