#include "native/compile/web_package.h"

#include <simdutf.h>

#include <fstream>

#include "engine/ir/format.h"
#include "native/compile/toolchain.h"
#include "native/load/manifest.h"
#include "web/package.h"

namespace sylvite {
namespace {

namespace fs = std::filesystem;

// In base64 this is within the longest string of V8 on a 32-bit phone, 2^28 characters.
constexpr int64_t most_inline_weights = 200'000'000;

std::string shipped(const std::string& name) { return read_file(installation() / "share" / name); }

std::string base64_of(const Path& path) {
  const std::string bytes = fs::exists(path) ? read_file(path) : "";
  std::string text(simdutf::base64_length_from_binary(bytes.size()), '\0');
  simdutf::binary_to_base64(bytes.data(), bytes.size(), text.data());
  return text;
}

web::File mark_module(const Path& path) {
  const std::string module = read_file(path);
  const std::string mark = "sylvite " + fingerprint({module});
  write_file(path, web::marked_module(module, mark));
  return {path.filename(), fs::file_size(path), mark};
}

web::File describe_weights(const Path& path) {
  std::string header;
  std::getline(std::ifstream(path, std::ios::binary), header);
  return {weights_file, fs::file_size(path), header};
}

}  // namespace

void check_inline(const std::string& target, int64_t weights_bytes) {
  if (target != "web") fail("--inline is for the web target, not {}", target);
  if (weights_bytes > most_inline_weights) {
    fail("--inline takes up to {} MB of weights, and this model has {}; compile it without",
         most_inline_weights / 1'000'000, weights_bytes / 1'000'000);
  }
}

void write_web_package(const Path& folder, const std::string& name, const Plan& plan, const Path& weights,
                       int least_weight, bool is_inline) {
  std::vector<web::File> modules{mark_module(folder / web::module_file)};
  if (fs::exists(folder / web::relaxed_file)) modules.push_back(mark_module(folder / web::relaxed_file));
  write_file(folder / web::worker_file, shipped(web::worker_file));

  std::map<std::string, std::string> blanks{
      {"\"SYLVITE_SIGNATURE\"",
       web::string_literal(web::signature(plan, modules, describe_weights(weights), least_weight))},
      // A bundler fails on a file that is named and missing.
      {web::relaxed_file, modules.back().name}};
  if (is_inline) {
    blanks["SYLVITE_WASM"] = base64_of(folder / web::module_file);
    blanks["SYLVITE_RELAXED"] = base64_of(folder / web::relaxed_file);
    blanks["SYLVITE_WEIGHTS"] = base64_of(weights);
    blanks["SYLVITE_SCRIPT"] = base64_of(folder / web::worker_file);
  }
  write_file(folder / "index.js", replaced(shipped(is_inline ? "inline.js" : "index.js"), blanks));
  write_file(folder / "index.d.ts", web::index_types(shipped("index.d.ts"), plan));
  write_file(folder / "package.json", web::package_json(name, is_inline));
}

}  // namespace sylvite
