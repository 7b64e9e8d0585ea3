// What the server counts, for Prometheus.
#pragma once

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

namespace sylvite::serve {

struct ModelMetrics {
  prometheus::Counter& successes;
  prometheus::Histogram& request_seconds;
  prometheus::Histogram& queue_seconds;
  prometheus::Histogram& call_seconds;
  prometheus::Histogram& batch_requests;
  prometheus::Gauge& queued;
  prometheus::Gauge& sequences;
  prometheus::Counter& reloads;
  prometheus::Counter& failed_reloads;
};

/// For any thread.
class Metrics {
 public:
  Metrics();

  ModelMetrics add_model(const std::string& model);
  /// `model` is empty or one that is served, so that clients cannot make up labels.
  void count_refusal(const std::string& model, int status);
  [[nodiscard]] std::string text() const;

 private:
  prometheus::Registry registry_;
  prometheus::Family<prometheus::Counter>& requests_;

 public:
  prometheus::Gauge& connections;
  prometheus::Counter& dropped_log_lines;
};

}  // namespace sylvite::serve
