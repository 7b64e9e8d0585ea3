// What `sylvite serve` can be told. The defaults stand here, and docs/server.md explains them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "native/system/files.h"

namespace sylvite::serve {

struct Options {
  std::vector<std::string> models;  ///< Each a path, or NAME=PATH.
  std::vector<std::string> states;  ///< Each OUTPUT=INPUT.

  std::string host = "127.0.0.1";
  uint16_t port = 8000;
  Path token_file;
  bool allows_anyone = false;

  int workers = 0;  ///< For each model. 0 stands for one to a processor.
  int threads = 1;  ///< For each call.
  int64_t most_batched = 32;
  size_t most_queued = 1024;
  size_t most_sequences = 10'000;
  uint64_t most_body_bytes = uint64_t{64} << 20;

  // In seconds.
  double timeout = 30;
  double read_timeout = 30;
  double sequence_timeout = 60;

  bool reloads = true;
  bool logs = true;
  Path log_file;  ///< Standard output if it is empty.
};

}  // namespace sylvite::serve
