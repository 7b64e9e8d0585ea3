#include "native/compile/read.h"

#include <algorithm>
#include <fstream>

#include "engine/ir/format.h"
#include "engine/ir/lexer.h"
#include "engine/ir/text.h"
#include "engine/onnx/import.h"

namespace sylvite {
namespace {

namespace fs = std::filesystem;

bool is_inside(const Path& file, const Path& folder) {
  return std::mismatch(folder.begin(), folder.end(), file.begin(), file.end()).first == folder.end();
}

/// A model must not be able to copy other files of this machine into its weights.
Path external_file(const Path& model, std::string location) {
  std::ranges::replace(location, '\\', '/');  // As Windows writes it.
  const Path folder = fs::canonical(fs::absolute(model).parent_path());
  const Path named = (folder / location).lexically_normal();
  const auto refuse_outside = [&] {
    fail("its data file {} is outside the model's folder; move it there and save the model again", quote(location));
  };
  if (location.find('\0') != std::string::npos || !is_inside(named, folder)) refuse_outside();
  if (!fs::is_regular_file(named)) fail("its data file {} is missing; put it beside the model", quote(location));
  // In a Hugging Face cache, the model and its data are both links into another folder.
  const Path real = fs::canonical(named);
  if (!is_inside(real, folder) && real.parent_path() != fs::canonical(model).parent_path()) refuse_outside();
  return real;
}

void read_external(const Path& model, const std::string& location, int64_t offset, std::span<std::byte> bytes) {
  std::ifstream file(external_file(model, location), std::ios::binary);
  if (!file) fail("its data file {} cannot be read", quote(location));
  std::string start(64, '\0');
  file.read(start.data(), std::ssize(start));
  if (onnx::is_lfs_pointer(start)) fail("its data file {} is a Git LFS pointer; run `git lfs pull`", quote(location));
  file.clear();
  if (!file.seekg(offset).read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes))) {
    fail("its data file {} is truncated; download or export it again", quote(location));
  }
}

}  // namespace

std::unique_ptr<Graph> read_model(const Path& path, const Specialization& choices) {
  const std::string bytes = read_file(path);
  try {
    if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) fail("this is UTF-16 text; save it as UTF-8");
    if (Lexer(bytes).peek() == "sylvite") return specialize(*parse(bytes), choices);
    return onnx::import_model(bytes, choices, std::bind_front(read_external, path));
  } catch (const Error& error) {
    fail("{}: {}", path.string(), error.what());
  }
}

}  // namespace sylvite
