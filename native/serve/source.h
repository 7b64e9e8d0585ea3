// Where a served model comes from: a compiled folder or a file to compile, either of which may change.
#pragma once

#include "native/command/commands.h"
#include "native/serve/version.h"

namespace sylvite::serve {

class Source {
 public:
  /// `argument` is PATH or NAME=PATH.
  Source(const std::string& argument, const Options& options, const command::Arguments& arguments);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] bool is_folder() const { return is_folder_; }

  /// A version has files of its own, so nothing that happens to the source afterwards can harm it.
  std::shared_ptr<const Version> load(const std::vector<Feedback>& feedbacks);
  /// To be called at a steady pace. Gives whether the files have changed since the last load, and come to rest.
  bool poll();

 private:
  /// For each file, numbers that a write or a replacement changes.
  using Stamps = std::vector<std::array<int64_t, 4>>;

  [[nodiscard]] Stamps stamps() const;
  void copy_to(const Path& folder) const;

  std::string name_;
  Path path_;
  bool is_folder_;
  const Options& options_;
  const command::Arguments& arguments_;
  Stamps loaded_;
  Stamps seen_;
  int polls_at_rest_ = 0;
};

}  // namespace sylvite::serve
