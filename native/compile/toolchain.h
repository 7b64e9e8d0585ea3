// Where the compile driver finds Halide and zig, and where it caches objects.
#pragma once

#include "native/system/process.h"

namespace sylvite {

struct Toolchain {
  /// Looks for the wheels in `package_folders`, and then beside Sylvite's own.
  explicit Toolchain(std::vector<Path> package_folders);

  /// `zig cc` with these arguments, run in `folder`.
  void cc(const std::vector<std::string>& arguments, const Path& folder) const;

  /// Puts the object of a C file in `folder`, through the cache, and gives its name. The file may include only the
  /// runtime's and the system's headers.
  std::string compile_object(const Path& source, std::vector<std::string> flags, const Path& folder) const;

  Path zig;
  Path halide_libraries;
  Path kernel_compiler;
  Path share;
  Path cache;

 private:
  std::unique_ptr<TemporaryFolder> temporary_cache_;
};

/// 32 hexadecimal digits that identify the parts' bytes.
std::string fingerprint(const std::vector<std::string_view>& parts);

}  // namespace sylvite
