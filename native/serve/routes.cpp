#include "native/serve/routes.h"

#include <algorithm>
#include <cctype>
#include <iostream>

namespace sylvite::serve {
namespace {

enum class Route : uint8_t { none, live, ready, model_ready, server, model, infer, metrics };

// Requests that have come together are submitted together. One by one, each would wake a worker to run it alone.
thread_local std::map<Scheduler*, std::vector<Submission>> gathered;

using Segments = std::span<const std::string>;

bool is(Segments segments, std::initializer_list<std::string_view> words) {
  return std::ranges::equal(segments, words);
}

bool names_model(Segments path) { return path.size() >= 3 && is(path.first(2), {"v2", "models"}); }
bool names_version(Segments path) { return path.size() >= 5 && path[3] == "versions"; }

Route route_of(Segments path) {
  if (names_model(path)) {
    const Segments rest = path.subspan(names_version(path) ? 5 : 3);
    if (is(rest, {"infer"})) return Route::infer;
    if (is(rest, {"ready"})) return Route::model_ready;
    return rest.empty() ? Route::model : Route::none;
  }
  if (is(path, {"v2", "health", "live"})) return Route::live;
  if (is(path, {"v2", "health", "ready"})) return Route::ready;
  if (is(path, {"metrics"})) return Route::metrics;
  return is(path, {"v2"}) ? Route::server : Route::none;
}

bool is_for_health(Route route) { return route == Route::live || route == Route::ready || route == Route::model_ready; }

/// Its time says nothing of how much of the token is right.
bool bears(std::string_view authorization, std::string_view token) {
  constexpr std::string_view scheme = "bearer ";
  const auto lowered = [](unsigned char letter) { return std::tolower(letter); };
  if (!std::ranges::equal(authorization.substr(0, scheme.size()), scheme, {}, lowered)) return false;
  std::string_view given = authorization.substr(scheme.size());
  given.remove_prefix(std::min(given.find_first_not_of(' '), given.size()));
  volatile size_t difference = given.size() ^ token.size();
  for (size_t i = 0; i < given.size(); ++i) difference = difference | (given[i] ^ token[i % token.size()]);
  return difference == 0;
}

std::string details_of(const InferRequest& request) {
  return (request.id ? R"(,"id":)" + excerpt(*request.id) : "") +
         (request.sequence.empty() ? "" : R"(,"sequence_id":)" + request.sequence);
}

}  // namespace

ServedModels::value_type& Routes::model_of(const HttpRequest& request) const {
  const Segments path = request.segments;
  const auto found = models_.find(path[2]);
  if (found == models_.end()) refuse(Status::not_found, "there is no model {}", excerpt(path[2]));
  if (names_version(path) && path[4] != only_version)
    refuse(Status::not_found, "the model has no version {}, only {}", excerpt(path[4]), only_version);
  return *found;
}

void Routes::screen(const HttpRequest& request) {
  if (!token_.empty() && !is_for_health(route_of(request.segments)) && !bears(request.authorization, token_)) {
    refuse(Status::unauthorized, "{}",
           request.authorization.empty() ? "the request needs the header \"Authorization: Bearer TOKEN\""
                                         : "the bearer token is wrong");
  }
}

void Routes::handle(const HttpRequest& request, Respond respond) {
  const Route route = route_of(request.segments);
  if (route == Route::none) refuse(Status::not_found, "there is no route {}", excerpt(request.path));
  if (route == Route::infer ? request.method != "POST" : request.method != "GET" && request.method != "HEAD")
    refuse(Status::method_not_allowed, "{} does not take {}", excerpt(request.path), excerpt(request.method));
  if (is_draining_ && (route == Route::ready || route == Route::model_ready))
    refuse(Status::unavailable, "the server is shutting down");
  HttpResponse response;
  switch (route) {
    case Route::infer: return infer(request, std::move(respond));
    case Route::model: {
      const auto& [name, model] = model_of(request);
      const std::shared_ptr<const Version> version = model.scheduler.version();
      response = encode_metadata(name, version->inputs(), version->outputs());
      break;
    }
    case Route::model_ready:
      response.body = formatted(R"({{"name":{},"ready":true}})", quote(model_of(request).first));
      break;
    case Route::server:
      response.body = R"({"name":"sylvite","version":")" SYLVITE_VERSION
                      R"json(","extensions":["binary_tensor_data","sequence","sequence(string_id)"]})json";
      break;
    case Route::metrics:
      response = {.body = metrics_.text(), .content_type = "text/plain; version=0.0.4; charset=utf-8"};
      break;
    // The specification calls the field "live" for both, and KServe's client reads "ready".
    case Route::ready: response.body = R"({"live":true,"ready":true})"; break;
    default: response.body = R"({"live":true})";
  }
  log(request, response, "");
  respond(std::move(response));
}

void Routes::infer(const HttpRequest& request, Respond respond) {
  auto& served = model_of(request);
  const auto response_to = [this, &request, &served](const InferRequest& inference, const Outcome& outcome) {
    const std::string details = details_of(inference);
    if (const auto* refusal = std::get_if<Refusal>(&outcome)) return refused(request, *refusal, details);
    try {
      HttpResponse response = encode_response(served.first, inference, std::get<std::vector<Tensor>>(outcome));
      served.second.metrics.successes.Increment();
      served.second.metrics.request_seconds.Observe(seconds_of(Clock::now() - request.start));
      log(request, response, details);
      return response;
    } catch (const std::bad_alloc&) {
      return refused(request, {Status::internal_error, "the model ran, but there is no memory for the reply"}, details);
    }
  };
  gathered[&served.second.scheduler].push_back(
      {decode_request(request.body, request.json_length),
       [response_to, respond = std::move(respond)](const InferRequest& inference, const Outcome& outcome) {
         respond(response_to(inference, outcome));
       }});
}

void Routes::flush() {
  for (auto& [scheduler, submissions] : std::exchange(gathered, {})) scheduler->submit(std::move(submissions));
}

HttpResponse Routes::refused(const HttpRequest& request, const Refusal& refusal) {
  return refused(request, refusal, "");
}

HttpResponse Routes::refused(const HttpRequest& request, const Refusal& refusal, const std::string& details) {
  const Segments path = request.segments;
  HttpResponse response = encode_refusal(refusal);
  if (refusal.status == Status::unauthorized) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  if (refusal.status == Status::unavailable) response.headers.emplace_back("Retry-After", "1");
  if (refusal.status == Status::method_not_allowed)
    response.headers.emplace_back("Allow", route_of(path) == Route::infer ? "POST" : "GET, HEAD");
  metrics_.count_refusal(names_model(path) && models_.contains(path[2]) ? path[2] : "",
                         static_cast<int>(refusal.status));
  log(request, response, details + R"(,"error":)" + excerpt(refusal.what(), 500));
  return response;
}

void Routes::begin_draining() {
  is_draining_ = true;
  std::cerr << "draining; signal again to stop at once\n";
}

void Routes::log(const HttpRequest& request, const HttpResponse& response, std::string_view details) {
  if (log_ != nullptr && !log_->add(request, response, details)) metrics_.dropped_log_lines.Increment();
}

}  // namespace sylvite::serve
