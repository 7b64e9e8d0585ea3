#include "native/system/files.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "engine/ir/dim.h"
#include "engine/ir/format.h"

namespace sylvite {

namespace fs = std::filesystem;

std::string read_file(const Path& path) {
  std::error_code error;
  const uintmax_t size = fs::file_size(path, error);
  if (error) fail("cannot read {}: {}", path.string(), error.message());
  if (size > size_limit)
    fail("{} is over the limit of 2 GiB for one file; save its weights as external data", path.string());
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    fail("cannot read {}: {}", path.string(), std::strerror(errno));
  }
  return bytes;
}

void write_file(const Path& path, const std::function<void(std::ostream&)>& write) {
  std::ofstream file(path, std::ios::binary);
  if (file) write(file);
  if (file) file.close();
  if (!file) fail("cannot write {}: {}", path.string(), std::strerror(errno));
}

void write_file(const Path& path, std::string_view bytes) {
  write_file(path, [&](std::ostream& file) { file << bytes; });
}

TemporaryFolder::TemporaryFolder(const Path& parent) : owner_(getpid()) {
  std::string name = fs::absolute(parent / ".sylvite-XXXXXX");
  if (mkdtemp(name.data()) == nullptr) fail("cannot write in {}: {}", parent.string(), std::strerror(errno));
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  if (getpid() == owner_) fs::remove_all(path_, ignored);
}

Path installation() {
  static const Path folder = [] {
    Dl_info library{};
    dladdr(reinterpret_cast<void*>(&installation), &library);
    return fs::canonical(library.dli_fname).parent_path().parent_path();
  }();
  return folder;
}

void replace_file(const Path& path, const std::function<void(const Path& staged)>& write) {
  const TemporaryFolder staging(std::filesystem::absolute(path).parent_path());
  write(staging.path() / "new");
  std::filesystem::rename(staging.path() / "new", path);
}

}  // namespace sylvite
