// An event-driven HTTP/1.1 server that knows nothing of models. Only its source file includes Boost.
#pragma once

#include <memory>
#include <optional>

#include "native/serve/options.h"
#include "native/serve/status.h"

namespace sylvite::serve {

/// Triton's header for the length of the JSON before binary tensors.
inline constexpr const char* json_length_header = "Inference-Header-Content-Length";

struct HttpRequest {
  std::string client;
  std::string method;
  std::vector<std::string> segments;  ///< Of the path, with their escapes decoded.
  std::string path;                   ///< As it was sent.
  std::string authorization;
  std::string json_length;
  std::string body;
  Clock::time_point start;  ///< When its first byte came.
};

struct HttpResponse {
  Status status = Status::ok;
  std::string body;
  const char* content_type = "application/json";
  std::vector<std::pair<const char*, std::string>> headers{};
};

/// To be called once, from any thread. The request lasts until then, but its body only during `handle`.
using Respond = std::function<void(HttpResponse)>;

/// Its functions are called from several threads at once.
class HttpHandler {
 public:
  virtual ~HttpHandler() = default;
  /// Throws if the request's head is enough to refuse it, so that the body is never held.
  virtual void screen(const HttpRequest& request) = 0;
  /// Either throws or sees to it that `respond` is called. It may put the work off until this thread's next `flush`.
  virtual void handle(const HttpRequest& request, Respond respond) = 0;
  /// The thread has handled all the requests that had reached it.
  virtual void flush() = 0;
  /// The response to what those two have thrown, or to a request that could not be read.
  virtual HttpResponse refused(const HttpRequest& request, const Refusal& refusal) = 0;
  virtual void count_connections(int change) = 0;
  virtual void begin_draining() = 0;
};

class HttpServer {
 public:
  /// Takes the address at once, so that a mistake shows before any model has been compiled.
  explicit HttpServer(const Options& options);
  ~HttpServer();

  [[nodiscard]] bool is_loopback() const;
  /// From here on, clients can connect and signals ask for draining. Gives the URL.
  std::string listen();
  /// Serves until SIGTERM or SIGINT, and then until each request that has begun has its response.
  void run(HttpHandler& handler);

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace sylvite::serve
