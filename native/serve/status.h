// How a request ends, and the clock that it is timed by.
#pragma once

#include <chrono>

#include "engine/ir/format.h"

namespace sylvite::serve {

using Clock = std::chrono::steady_clock;

inline Clock::duration duration_of(double seconds) {
  return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

inline double seconds_of(Clock::duration duration) { return std::chrono::duration<double>(duration).count(); }

enum class Status : uint16_t {
  ok = 200,
  bad_request = 400,
  unauthorized = 401,
  not_found = 404,
  method_not_allowed = 405,
  request_timeout = 408,
  content_too_large = 413,
  unsupported_media_type = 415,
  header_too_large = 431,
  internal_error = 500,
  unavailable = 503,
  deadline_passed = 504,
};

/// Any other Error is the request's fault, and gets `bad_request`.
class Refusal : public Error {
 public:
  Refusal(Status code, const std::string& message) : Error(message), status(code) {}
  Status status;
};

template <typename... Arguments>
[[noreturn]] void refuse(Status status, fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
  throw Refusal(status, formatted(pattern, std::forward<Arguments>(arguments)...));
}

/// What to tell the client about the exception that is being handled.
inline Refusal current_refusal() {
  try {
    throw;
  } catch (const Refusal& refusal) {
    return refusal;
  } catch (const Error& error) {
    // A compiled model reports this like any other failure.
    const bool lacks_memory = std::string_view(error.what()).starts_with("out of memory");
    return {lacks_memory ? Status::unavailable : Status::bad_request, error.what()};
  } catch (const std::bad_alloc&) {
    return {Status::unavailable, "out of memory"};
  } catch (const std::exception& error) {
    return {Status::internal_error, error.what()};
  }
}

/// A client's text, cut to a length that suits a message, as a JSON string.
inline std::string excerpt(std::string_view text, size_t most = 100) {
  return text.size() <= most ? quote(text) : quote(std::string(text.substr(0, most)) + "...");
}

}  // namespace sylvite::serve
