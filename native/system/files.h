// Files and folders, with errors that name them.
#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string>

namespace sylvite {

using Path = std::filesystem::path;

std::string read_file(const Path& path);
void write_file(const Path& path, const std::function<void(std::ostream&)>& write);
void write_file(const Path& path, std::string_view bytes);
/// Lets `write` make a new file, and only then moves it into place. So an earlier file stays whole if that fails.
void replace_file(const Path& path, const std::function<void(const Path& staged)>& write);

/// A new, empty folder that is removed with all that is in it.
class TemporaryFolder {
 public:
  /// Renaming a file out of it is atomic if `parent` is the file's destination.
  explicit TemporaryFolder(const Path& parent = std::filesystem::temp_directory_path());
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const Path& path() const { return path_; }

 private:
  Path path_;
  int owner_;  ///< A forked child leaves the folder to its parent.
};

/// The folder of Sylvite's own files: bin, lib and share.
Path installation();

}  // namespace sylvite
