// The server's URLs, who may call them, and the record of each call.
#pragma once

#include <atomic>

#include "native/serve/log.h"
#include "native/serve/scheduler.h"

namespace sylvite::serve {

struct ServedModel {
  ServedModel(std::shared_ptr<const Version> version, const Options& options, const ModelMetrics& counts)
      : metrics(counts), scheduler(std::move(version), options, counts) {}

  ModelMetrics metrics;
  Scheduler scheduler;
};

/// By name. The set is fixed before the first request.
using ServedModels = std::map<std::string, ServedModel>;

class Routes : public HttpHandler {
 public:
  /// With an empty token, anyone may call. `log` may be null.
  Routes(ServedModels& models, std::string token, Metrics& metrics, RequestLog* log)
      : models_(models), token_(std::move(token)), metrics_(metrics), log_(log) {}

  void screen(const HttpRequest& request) override;
  void handle(const HttpRequest& request, Respond respond) override;
  void flush() override;
  HttpResponse refused(const HttpRequest& request, const Refusal& refusal) override;
  void count_connections(int change) override { metrics_.connections.Increment(change); }
  void begin_draining() override;

 private:
  [[nodiscard]] ServedModels::value_type& model_of(const HttpRequest& request) const;
  void infer(const HttpRequest& request, Respond respond);
  HttpResponse refused(const HttpRequest& request, const Refusal& refusal, const std::string& details);
  void log(const HttpRequest& request, const HttpResponse& response, std::string_view details);

  ServedModels& models_;
  std::string token_;
  Metrics& metrics_;
  RequestLog* log_;
  std::atomic<bool> is_draining_ = false;
};

}  // namespace sylvite::serve
