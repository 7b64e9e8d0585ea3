#include "engine/passes/ranges.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "engine/ir/format.h"
#include "engine/ops/core.h"

namespace sylvite {
namespace {

constexpr int highest_code = 255;
// A channel's step lies between its own and the widest channel's, which leaves room for inputs that calibration did not
// see. Deep layers have few numbers for each channel, and other inputs pass their ranges by far. So a channel's own
// range counts for nothing with this few numbers, and fully with this many.
constexpr double few_numbers = 100;
constexpr double many_numbers = 300'000;
// Where the weights mix channels, half of the spread stays with the activations.
constexpr double share_if_mixed = 0.5;
// 16-bit codes reach four times as far as calibration saw, and this many of their products always fit 32 bits.
constexpr double wide_codes_in_range = 8192;
constexpr double most_wide_products = 512;
// A channel that calibration never excited is taken to be this much narrower than the widest.
constexpr double narrowest_share = 1.0 / 256;

std::string record_name(const char* statistic, size_t layer) {
  return formatted("calibration {} {}", statistic, layer);
}

/// The least steps that reach each channel's ends with this many codes on either side of zero.
std::vector<double> steps_for(const Ranges& ranges, double below, double above) {
  const auto reach = [](double end, double codes) { return end > 0 ? end / codes : 0; };
  std::vector<double> steps(ranges.lows.size());
  for (int64_t i = 0; i < ranges.lows.size(); ++i)
    steps[i] = std::max(reach(-ranges.lows.at(i).as_real(), below), reach(ranges.highs.at(i).as_real(), above));
  return steps;
}

int quietest_zero(const Ranges& ranges) {
  return std::ranges::min(std::views::iota(0, highest_code + 1), {}, [&](int zero) {
    const std::vector<double> steps = steps_for(ranges, zero, highest_code - zero);
    return std::inner_product(steps.begin(), steps.end(), steps.begin(), 0.0);
  });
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
  Ranges ranges{recorded("low"), recorded("high"), Tensor(Element::float32, sums.shape()),
                recorded("count").at(0).as_real()};
  for (int64_t i = 0; i < sums.size(); ++i) {
    const double mean = sums.at(i).as_real() / ranges.count;
    if (!std::isfinite(mean + ranges.lows.at(i).as_real() + ranges.highs.at(i).as_real())) return std::nullopt;
    ranges.means.set(i, Scalar::real(Element::float32, mean));
  }
  return ranges;
}

Coding choose_coding(const Ranges& ranges, bool mixes_channels, double depth) {
  const int zero = quietest_zero(ranges);
  // One zero point suits few of a depthwise layer's channels, and without a dot product 16 bits are as quick.
  const bool is_wide = zero != 0 && !mixes_channels && depth <= most_wide_products;
  const std::vector<double> steps = is_wide ? steps_for(ranges, wide_codes_in_range, wide_codes_in_range)
                                            : steps_for(ranges, zero, highest_code - zero);
  const double widest = std::ranges::max(steps) > 0 ? std::ranges::max(steps) : 1;
  const double trust =
      std::clamp(std::log(ranges.count / few_numbers) / std::log(many_numbers / few_numbers), 0.0, 1.0);
  const Coding coding{Tensor(Element::float32, ranges.lows.shape()),
                      is_wide ? Scalar::integer(Element::int16, 0) : Scalar::integer(Element::uint8, zero)};
  for (int64_t i = 0; i < std::ssize(steps); ++i) {
    const double share = std::max(steps[i] / widest, narrowest_share);
    const double step = widest * std::pow(share, mixes_channels ? trust * share_if_mixed : trust);
    coding.steps.set(i, Scalar::real(Element::float32, step));
  }
  return coding;
}

}  // namespace sylvite
