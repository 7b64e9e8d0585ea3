#include "native/compile/kernels.h"

#include <atomic>
#include <future>
#include <thread>

#include "engine/ir/format.h"
#include "halide_gen/isa.h"

namespace sylvite {

namespace fs = std::filesystem;

namespace {

/// Turns files of LLVM IR into WebAssembly objects, on every core. Strength reduction would lose the loads' constant
/// offsets.
void assemble(const std::vector<std::string>& files, const Toolchain& toolchain, const Path& folder) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t i = next++; i < files.size(); i = next++) {
      toolchain.cc({"-target", "wasm32-freestanding", "-O2", "-msimd128", "-mrelaxed-simd", "-w", "-fno-vectorize",
                    "-mllvm", "-disable-lsr", "-c", files[i], "-o", Path(files[i]).replace_extension("o")},
                   folder);
    }
  };
  std::vector<std::future<void>> workers(
      std::min<size_t>(files.size(), std::max(std::thread::hardware_concurrency(), 1U)));
  for (std::future<void>& worker : workers) worker = std::async(std::launch::async, work);
  for (std::future<void>& worker : workers) worker.get();
}

}  // namespace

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
  std::vector<std::string> unassembled;
  size_t total = 0;
  for (const Kernel& kernel : kernels) {
    const std::string text = serialize(kernel);
    std::vector<std::string>& versions = symbols.emplace_back();
    for (std::string isa : kernel.family == Family::scalar ? std::vector<std::string>{} : isas) {
      // These add nothing but integer dot products, and the last one unrolled tiles.
      if (isa == "dot" && !kernel.dot) isa = "neon";
      if ((isa == "vnni" || isa == "amx") && !kernel.dot) isa = "avx512";
      if (isa == "relaxed" && !kernel.dot && !kernel.is_large_tile()) isa = "wasm";
      const std::string symbol = "kernel_" + fingerprint({compiler, isa, text});
      versions.push_back(symbol);
      if (!objects.insert(symbol + ".o").second || fs::exists(cache / (symbol + ".o"))) continue;
      // Halide cannot assemble relaxed instructions, so it leaves LLVM IR for zig.
      const bool is_relaxed = halide_gen::is_relaxed(isa);
      if (is_relaxed) unassembled.push_back(symbol + ".ll");
      jobs += formatted("{0}\n{1}\n{1}.{3}\n{2}\n", isa, symbol, text, is_relaxed ? "ll" : "o");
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
  assemble(unassembled, toolchain, fresh.path());
  for (const std::string& object : objects) {
    if (fs::exists(fresh.path() / object)) fs::rename(fresh.path() / object, cache / object);
    fs::copy_file(cache / object, folder / object, fs::copy_options::skip_existing);
  }
  return symbols;
}

}  // namespace sylvite
