#include "native/serve/log.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstring>
#include <ctime>
#include <utility>

namespace sylvite::serve {
namespace {

using namespace std::chrono_literals;

constexpr size_t most_buffered_bytes = size_t{4} << 20;
// Lines gather for this long, so that a busy server wakes the writer seldom.
constexpr auto gathering_time = 20ms;
constexpr int patience_milliseconds = 500;

std::string timestamp() {
  timespec now{};
  std::timespec_get(&now, TIME_UTC);
  std::tm parts{};
  std::array<char, 32> text{};
  const size_t length = std::strftime(text.data(), text.size(), "%FT%T", gmtime_r(&now.tv_sec, &parts));
  return formatted("{}.{:03}Z", std::string_view(text.data(), length), now.tv_nsec / 1'000'000);
}

/// A pipe that has room takes PIPE_BUF bytes without blocking, and whole lines among other writers' lines.
void write_lines(int file, std::string_view lines, const std::stop_token& stop) {
  while (!lines.empty()) {
    if (pollfd room{file, POLLOUT, 0}; poll(&room, 1, patience_milliseconds) <= 0) {
      if (stop.stop_requested()) return;
      continue;
    }
    const std::string_view fitting = lines.substr(0, PIPE_BUF);
    const ssize_t written = write(file, fitting.data(), std::min(fitting.rfind('\n'), fitting.size() - 1) + 1);
    if (written < 0 && errno != EINTR && errno != EAGAIN) return;
    lines.remove_prefix(std::max<ssize_t>(written, 0));
  }
}

}  // namespace

RequestLog::RequestLog(const Path& path)
    : file_(path.empty() ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                         : open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0640)) {
  if (file_ < 0) fail("cannot write {}: {}", path.empty() ? "the request log" : path.string(), std::strerror(errno));
  writer_ = std::jthread([this](const std::stop_token& stop) { write_until(stop); });
}

RequestLog::~RequestLog() {
  writer_ = {};
  close(file_);
}

bool RequestLog::add(const HttpRequest& request, const HttpResponse& response, std::string_view details) {
  const std::string line = formatted(
      R"({{"time":"{}","client":"{}","method":{},"path":{},"status":{},"ms":{:.3f},"bytes":{}{}}})"
      "\n",
      timestamp(), request.client, excerpt(request.method), excerpt(request.path, 300),
      static_cast<int>(response.status), 1e3 * seconds_of(Clock::now() - request.start), response.body.size(), details);
  const std::scoped_lock lock(mutex_);
  if (lines_.size() > most_buffered_bytes) return false;
  if (lines_.empty()) has_lines_.notify_one();
  lines_ += line;
  return true;
}

void RequestLog::write_until(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (has_lines_.wait(lock, stop, [&] { return !lines_.empty(); })) {
    has_lines_.wait_for(lock, stop, gathering_time, [] { return false; });
    const std::string lines = std::exchange(lines_, {});
    lock.unlock();
    write_lines(file_, lines, stop);
    lock.lock();
  }
}

}  // namespace sylvite::serve
