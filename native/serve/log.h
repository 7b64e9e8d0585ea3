// The request log. It has a thread of its own, so a slow disk or a pipe that nobody reads never holds up a reply.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "native/serve/http.h"

namespace sylvite::serve {

class RequestLog {
 public:
  /// Appends to the file, or writes to standard output if the path is empty.
  explicit RequestLog(const Path& path);
  /// Writes what is left, unless the reader has stopped taking it.
  ~RequestLog();

  /// One line of JSON. `details` are more of its fields, each after a comma. Gives false if it had to be dropped.
  bool add(const HttpRequest& request, const HttpResponse& response, std::string_view details);

 private:
  void write_until(const std::stop_token& stop);

  int file_;
  std::mutex mutex_;
  std::condition_variable_any has_lines_;
  std::string lines_;
  std::jthread writer_;
};

}  // namespace sylvite::serve
