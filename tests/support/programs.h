// Small programs that both the evaluator's tests and the targets' tests run.
#pragma once

#include "tests/support/graphs.h"

namespace sylvite::testing {

/// Counts the steps of the Collatz sequence.
inline constexpr const char* collatz = R"(
graph (%start: int64[]) {
  %zero = constant(int64[] {0})
  %one = constant(int64[] {1})
  %two = constant(int64[] {2})
  %three = constant(int64[] {3})
  %first = less(%one, %start)
  %stopped, %last, %steps = while(%first, %start, %zero) (%go: bool[], %n: int64[], %count: int64[]) {
    %half = divide(%n, %two)
    %twice = multiply(%half, %two)
    %even = equal(%twice, %n)
    %next = if(%even) {
      yield(%half)
    } else {
      %triple = multiply(%n, %three)
      %odd = add(%triple, %one)
      yield(%odd)
    }
    %again = less(%one, %next)
    %more = add(%count, %one)
    yield(%again, %next, %more)
  }
  yield(%steps)
})";

/// Adds its input to a parameter, and then fails if the input was negative.
inline constexpr const char* running_total = R"(
parameter "total" = int32[] {10}
graph (%x: int32[]) {
  %before = read("total")
  %sum = add(%before, %x)
  write(%sum, "total")
  %after = read("total")
  %zero = constant(int32[] {0})
  %fine = less_equal(%zero, %x)
  check(%fine, "x is negative")
  yield(%before, %after)
})";

/// `run` takes and gives named tensors.
template <typename Run>
void expect_running_total(Run run) {
  const auto add = [&](int32_t x) {
    const NamedTensors results = run(NamedTensors{{"x", Tensor::of<int32_t>({}, {x})}});
    return Ints{results.at("before").at(0).as_integer(), results.at("after").at(0).as_integer()};
  };
  EXPECT_EQ(add(5), (Ints{10, 15}));
  EXPECT_ERROR(add(-1), "x is negative");
  EXPECT_EQ(add(2), (Ints{15, 17}));
}

}  // namespace sylvite::testing
