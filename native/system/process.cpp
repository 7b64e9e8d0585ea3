#include "native/system/process.h"

#include <unistd.h>

#include <algorithm>
#include <reproc++/run.hpp>

#include "engine/ir/format.h"

namespace sylvite {

void run(const Command& command) {
  // reproc would append a second copy of a variable, and programs differ on which one counts.
  std::map<std::string, std::string> environment = command.environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    environment.emplace(text.substr(0, text.find('=')), text.substr(text.find('=') + 1));
  }
  reproc::options options;
  options.env.behavior = reproc::env::empty;
  options.env.extra = environment;
  options.working_directory = command.folder.empty() ? nullptr : command.folder.c_str();
  options.redirect.in.type = command.input.empty() ? reproc::redirect::discard : reproc::redirect::path_;
  options.redirect.in.path = command.input.empty() ? nullptr : command.input.c_str();
  options.redirect.err.type = reproc::redirect::pipe;

  reproc::process process;
  if (const std::error_code error = process.start(command.arguments, options)) {
    fail("cannot start {}: {}", command.arguments[0], error.message());
  }
  const auto count_lines = [&](reproc::stream, const uint8_t* bytes, size_t size) {
    for (auto lines = std::count(bytes, bytes + size, '\n'); lines > 0 && command.on_line; --lines) command.on_line();
    return std::error_code{};
  };
  std::string complaint;
  try {
    while (reproc::drain(process, count_lines, reproc::sink::string(complaint)) == std::errc::interrupted) {
    }
  } catch (...) {
    process.terminate();  // NOLINT(bugprone-unused-return-value): the first error is the one to tell.
    throw;
  }
  const auto [status, error] = process.wait(reproc::infinite);
  if (error || status != 0) {
    fail("{} failed with status {}: {}", Path(command.arguments[0]).filename().string(), status,
         error ? error.message() : complaint);
  }
}

}  // namespace sylvite
