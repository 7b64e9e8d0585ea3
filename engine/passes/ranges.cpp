#include "engine/passes/ranges.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/ir/format.h"
#include "engine/ops/core.h"

namespace sylvite {
namespace {

constexpr int64_t highest_code = 255;
// A channel's step lies between its own, at 1, and the widest channel's, at 0. What it gives up is room for inputs that
// calibration did not see.
const double own_share_alone = getenv("QA") ? atof(getenv("QA")) : 0.75;
const double own_share_mixed = getenv("QM") ? atof(getenv("QM")) : 0.5;
// A channel that calibration never excited is taken to be this much narrower than the widest.
constexpr double narrowest_share = 1.0 / 256;

std::string record_name(const char* statistic, size_t layer) { return formatted("calibration {} {}", statistic, layer); }

/// The least steps that reach each channel's ends from this zero point.
std::vector<double> steps_from(const Ranges& ranges, int64_t zero) {
  const auto reach = [](double end, int64_t codes) { return end > 0 ? end / static_cast<double>(codes) : 0; };
  std::vector<double> steps(ranges.lows.size());
  for (int64_t i = 0; i < ranges.lows.size(); ++i) {
    steps[i] = std::max(reach(-ranges.lows.at(i).as_real(), zero),
                        reach(ranges.highs.at(i).as_real(), highest_code - zero));
  }
  return steps;
}

}  // namespace

void record_ranges(Value x, int64_t channel_axis, size_t layer) {
  Graph& graph = x.graph();
  Ints others = axis_range(0, x.rank());
  std::erase(others, channel_axis);
  const auto record = [&](const char* statistic, Function function, Value news) {
    const Tensor start(news.element(), fixed_sizes(news.shape()));
    for (int64_t i = 0; i < start.size(); ++i) start.set(i, identity_of(function, start.element()).value());
    const std::string name = record_name(statistic, layer);
    graph.parameter(name, start);
    write(name, map(function, {read(graph, name), news}));
  };
  const Value real = cast(x, Element::float32);
  Dim count = 1;
  for (const int64_t axis : others) count = count * x.size(axis);
  record("low", Function::minimum, reduce(Function::minimum, real, others));
  record("high", Function::maximum, reduce(Function::maximum, real, others));
  record("sum", Function::add, cast(reduce(Function::add, real, others), Element::float64));
  record("count", Function::add, dim_value(graph, count));
}

std::optional<Ranges> recorded_ranges(const NamedTensors& parameters, size_t layer) {
  const auto recorded = [&](const char* statistic) { return parameters.at(record_name(statistic, layer)); };
  const Tensor sums = recorded("sum");
  const Ranges ranges{recorded("low"), recorded("high"), Tensor(Element::float32, sums.shape())};
  for (int64_t i = 0; i < sums.size(); ++i) {
    const double mean = sums.at(i).as_real() / recorded("count").at(0).as_real();
    if (!std::isfinite(mean + ranges.lows.at(i).as_real() + ranges.highs.at(i).as_real())) return std::nullopt;
    ranges.means.set(i, Scalar::real(Element::float32, mean));
  }
  return ranges;
}

Coding choose_coding(const Ranges& ranges, bool mixes_channels) {
  Coding coding{Tensor(Element::float32, ranges.lows.shape())};
  double least = std::numeric_limits<double>::infinity();
  for (int64_t zero = 0; zero <= highest_code; ++zero) {
    double noise = 0;
    for (const double step : steps_from(ranges, zero)) noise += step * step;
    if (noise < least) coding.zero = zero;
    least = std::min(least, noise);
  }
  const std::vector<double> steps = steps_from(ranges, coding.zero);
  const double widest = least > 0 ? std::ranges::max(steps) : 1;
  for (int64_t i = 0; i < std::ssize(steps); ++i) {
    const double share = std::max(steps[i] / widest, narrowest_share);
    const double step = widest * std::pow(share, mixes_channels ? own_share_mixed : own_share_alone);
    coding.steps.set(i, Scalar::real(Element::float32, step));
  }
  return coding;
}

}  // namespace sylvite
