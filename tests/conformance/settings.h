// Numbers that a longer run changes through the environment.
#pragma once

#include <cstdlib>
#include <string>

namespace sylvite::testing {

inline unsigned setting(const char* name, unsigned absent) {
  const char* const value = std::getenv(name);
  return value != nullptr ? std::stoul(value) : absent;
}

}  // namespace sylvite::testing
