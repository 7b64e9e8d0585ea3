#include "native/serve/source.h"

#include <elf.h>
#include <sys/stat.h>

#include <algorithm>

#include "native/load/target.h"

namespace sylvite::serve {
namespace {

namespace fs = std::filesystem;

constexpr std::array served_files{manifest_file, library_file, weights_file};
// A compile or a copy replaces all of a folder's files. While only some have changed, more are likely to follow.
constexpr int polls_for_the_rest = 8;

std::string host_target() { return std::string(std::ranges::find_if(targets(), &TargetTraits::is_host)->name); }

/// The loader maps what the library says that it holds, and the process would die on touching what it does not.
void check_whole(const Path& library) {
  const std::string bytes = read_file(library);
  Elf64_Ehdr header{};
  std::memcpy(&header, bytes.data(), std::min(bytes.size(), sizeof header));
  if (bytes.size() < std::max(sizeof header, header.e_shoff + (size_t{header.e_shnum} * header.e_shentsize)))
    fail("{} is truncated", library_file);
}

void check_axes(const std::vector<Port>& ports, const Ints& axes) {
  const auto fits = [](const Port& port, int64_t axis) {
    return axis >= SampleAxes::none && axis < std::ssize(port.type.shape);
  };
  if (!std::ranges::equal(ports, axes, fits)) fail("the sample axes in {} do not fit its signature", manifest_file);
}

}  // namespace

Source::Source(const std::string& argument, const Options& options, const command::Arguments& arguments)
    : path_(argument), options_(options), arguments_(arguments) {
  const size_t equals = argument.find('=');
  const bool is_named = equals != std::string::npos && argument.find('/') > equals && !fs::exists(path_);
  if (is_named) path_ = argument.substr(equals + 1);
  is_folder_ = fs::is_directory(path_);
  // Links are not followed, so that pointing one at another folder is a way to deploy.
  const Path whole = fs::absolute(path_.empty() ? "." : path_).lexically_normal();
  const Path last = whole.has_filename() ? whole : whole.parent_path();
  name_ = is_named ? argument.substr(0, equals) : (is_folder_ ? last.filename() : last.stem()).string();
  if (name_.empty() || path_.empty()) fail("cannot tell a model's name and path from {}", quote(argument));
}

Source::Stamps Source::stamps() const {
  const auto stamp_of = [](const Path& file) -> Stamps::value_type {
    struct stat status{};
    if (stat(file.c_str(), &status) != 0) return {};
    return {static_cast<int64_t>(status.st_ino), status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
  };
  if (!is_folder_) return {stamp_of(path_)};
  Stamps all;
  for (const char* file : served_files) all.push_back(stamp_of(path_ / file));
  return all;
}

bool Source::poll() {
  const Stamps now = stamps();
  polls_at_rest_ = now == seen_ ? std::min(polls_at_rest_ + 1, polls_for_the_rest) : 0;
  seen_ = now;
  const bool have_all_changed = std::ranges::equal(now, loaded_, std::not_equal_to());
  return now != loaded_ && polls_at_rest_ >= (have_all_changed ? 1 : polls_for_the_rest);
}

void Source::copy_to(const Path& folder) const {
  const Manifest manifest = read_manifest(path_);
  if (manifest.target != host_target()) {
    fail("{} was compiled for {}; compile it with --target {} to serve it", path_.string(), manifest.target,
         host_target());
  }
  fs::create_directory(folder);
  for (const char* file : served_files) {
    std::error_code error;
    fs::copy_file(path_ / file, folder / file, error);
    if (error) fail("cannot copy {} to {}: {}", (path_ / file).string(), folder.string(), error.message());
  }
  if (stamps() != loaded_) fail("{} changed while it was being read", path_.string());
}

std::shared_ptr<const Version> Source::load(const std::vector<Feedback>& feedbacks) {
  loaded_ = seen_ = stamps();
  const TemporaryFolder own;
  const Path folder = own.path() / "model";
  if (is_folder_) {
    copy_to(folder);
  } else {
    compile(*arguments_.read(path_, arguments_.choices(), arguments_.types()), folder,
            arguments_.options(host_target()));
  }
  try {
    check_whole(folder / library_file);
    if (const Manifest manifest = read_manifest(folder); manifest.samples.is_proved()) {
      check_axes(manifest.inputs, manifest.samples.inputs);
      check_axes(manifest.outputs, manifest.samples.outputs);
    }
    return std::make_shared<Version>(folder, feedbacks, options_);
  } catch (const Error& error) {
    fail("{}: {}", path_.string(), replaced(error.what(), {{"cannot load " + folder.string() + ": ", ""}}));
  }
}

}  // namespace sylvite::serve
