// The targets: what each is compiled for, what its folder holds, and what runs it.
#pragma once

#include <string>
#include <vector>

#include "engine/plan/machine.h"

namespace sylvite {

inline constexpr const char* library_file = "libmodel.so";
inline constexpr const char* archive_file = "libmodel.a";
inline constexpr const char* header_file = "model.h";
/// A library that runs only once it is linked into a program, and so is not among `targets()`.
inline constexpr const char* emscripten_target = "emscripten";
/// The model as a program for qemu-user.
inline constexpr const char* emulated_file = "emulated";

struct TargetTraits {
  using Names = std::vector<std::string>;

  std::string name;
  Machine machine;
  Names isas;              ///< From the least to the best.
  Names files;             ///< Besides the weights and the manifest. The first is the code.
  std::string platform;    ///< The runtime's source file for it, without ".c".
  Names library_flags{};   ///< For zig.
  Names emulated_flags{};  ///< Empty if it has no emulator.

  /// Whether this processor runs it.
  [[nodiscard]] bool is_host() const;
  [[nodiscard]] bool is_static_library() const { return files[0] == archive_file; }
};

const std::vector<TargetTraits>& targets();
std::vector<std::string> target_names();
/// As a manifest names it, where "native" is x86-64.
const TargetTraits& target_named(const std::string& name);
/// As a user names it, where "native" is this processor.
const TargetTraits& chosen_target(const std::string& name);

}  // namespace sylvite
