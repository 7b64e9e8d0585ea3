#include "native/compile/kernels.h"

#include "engine/ir/format.h"

namespace sylvite {

namespace fs = std::filesystem;

std::vector<std::vector<std::string>> compile_kernels(const std::vector<Kernel>& kernels,
                                                      const std::vector<std::string>& isas, const Toolchain& toolchain,
                                                      const Path& folder, const Progress& progress) {
  const Path cache = toolchain.cache / "kernels";
  fs::create_directories(cache);
  // New objects are renamed into the cache, so that other compiles see them whole or not at all.
  const TemporaryFolder fresh(cache);
  const std::string compiler = fingerprint({read_file(toolchain.kernel_compiler)});

  std::vector<std::vector<std::string>> symbols;
  std::set<std::string> objects;
  std::string jobs;
  size_t total = 0;
  for (const Kernel& kernel : kernels) {
    const std::string text = serialize(kernel);
    std::vector<std::string>& versions = symbols.emplace_back();
    for (const std::string& isa : kernel.family == Family::scalar ? std::vector<std::string>{} : isas) {
      // VNNI adds nothing to AVX-512 but integer dot products.
      const std::string symbol =
          isa == "vnni" && !kernel.dot ? versions.back() : "kernel_" + fingerprint({compiler, isa, text});
      versions.push_back(symbol);
      if (!objects.insert(symbol + ".o").second || fs::exists(cache / (symbol + ".o"))) continue;
      jobs += formatted("{0}\n{1}\n{1}.o\n{2}\n", isa, symbol, text);
      ++total;
    }
  }

  if (total > 0) {
    write_file(fresh.path() / "jobs", jobs);
    size_t done = 0;
    run({.arguments = {toolchain.kernel_compiler},
         .environment = {{"LD_LIBRARY_PATH", toolchain.halide_libraries}},
         .folder = fresh.path(),
         .input = fresh.path() / "jobs",
         .on_line = [&] {
           if (progress) progress(++done, total);
         }});
  }
  for (const std::string& object : objects) {
    if (fs::exists(fresh.path() / object)) fs::rename(fresh.path() / object, cache / object);
    fs::copy_file(cache / object, folder / object);
  }
  return symbols;
}

}  // namespace sylvite
