// Numbers that a longer run changes through the environment.
#pragma once

#include <cstdlib>
#include <string>

namespace sylvite::testing {

inline unsigned setting(const char* name, unsigned absent) {
  const char* const value = std::getenv(name);
  return value != nullptr ? std::stoul(value) : absent;
}

/// Emulated targets take several times as long, so a short run gives them half the graphs.
inline unsigned graph_count(const char* name, unsigned usual, const std::string& target) {
  return setting(name, target == "web" || target == "native" ? usual : usual / 2);
}

}  // namespace sylvite::testing
