#include "native/serve/metrics.h"

#include <prometheus/text_serializer.h>

namespace sylvite::serve {
namespace {

using Buckets = prometheus::Histogram::BucketBoundaries;

auto& family(auto builder, prometheus::Registry& registry, const std::string& name, const std::string& help) {
  return builder.Name("sylvite_" + name).Help(help).Register(registry);
}

}  // namespace

Metrics::Metrics()
    : requests_(family(prometheus::BuildCounter(), registry_, "requests_total",
                       "Inference requests, and other requests that were refused, by HTTP status")),
      connections(family(prometheus::BuildGauge(), registry_, "connections", "Open connections").Add({})),
      dropped_log_lines(
          family(prometheus::BuildCounter(), registry_, "dropped_log_lines_total", "Lines that the log did not take")
              .Add({})) {}

ModelMetrics Metrics::add_model(const std::string& model) {
  const Buckets seconds{5e-5, 1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3, 0.01, 0.025,
                        0.05, 0.1,  0.25,   0.5,  1,    2.5,    10,   30};
  const auto histogram = [&](const char* name, const char* help, const Buckets& buckets) -> auto& {
    return family(prometheus::BuildHistogram(), registry_, name, help).Add({{"model", model}}, buckets);
  };
  const auto gauge = [&](const char* name, const char* help) -> auto& {
    return family(prometheus::BuildGauge(), registry_, name, help).Add({{"model", model}});
  };
  auto& reloads = family(prometheus::BuildCounter(), registry_, "reloads_total", "Attempts to load a changed model");
  return {
      requests_.Add({{"model", model}, {"status", "200"}}),
      histogram("request_seconds", "From a request's first byte to its reply, of those that succeed", seconds),
      histogram("queue_seconds", "A request's wait for a worker", seconds),
      histogram("call_seconds", "One call of the model", seconds),
      histogram("batch_requests", "The requests in one call", {1, 2, 4, 8, 16, 32, 64, 128}),
      gauge("queued_requests", "Requests that wait for a worker"),
      gauge("sequences", "Open sequences"),
      reloads.Add({{"model", model}, {"result", "ok"}}),
      reloads.Add({{"model", model}, {"result", "failed"}}),
  };
}

void Metrics::count_refusal(const std::string& model, int status) {
  requests_.Add({{"model", model}, {"status", std::to_string(status)}}).Increment();
}

std::string Metrics::text() const { return prometheus::TextSerializer().Serialize(registry_.Collect()); }

}  // namespace sylvite::serve
