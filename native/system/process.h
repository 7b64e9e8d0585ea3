// Other programs, started without a shell.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "native/system/files.h"

namespace sylvite {

struct Command {
  std::vector<std::string> arguments;
  std::map<std::string, std::string> environment{};  ///< On top of this process's.
  Path folder{};
  Path input{};
  std::function<void()> on_line{};  ///< Called for each line that it prints.
};

/// Waits for the program. If it fails, the error holds what it wrote to standard error.
void run(const Command& command);

}  // namespace sylvite
