#include "engine/plan/memory.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace sylvite {
namespace {

constexpr size_t never = std::numeric_limits<size_t>::max();

struct Lifetime {
  size_t first = never;
  size_t last = 0;
};

struct Liveness {
  std::vector<Lifetime> lifetimes;
  std::vector<size_t> touched{};
  size_t now = 0;

  void touch(const Pointer& pointer) {
    if (pointer.space != Pointer::Space::arena) return;
    Lifetime& lifetime = lifetimes[pointer.index];
    lifetime = {std::min(lifetime.first, now), now};
    touched.push_back(pointer.index);
  }

  void visit(const Steps& steps) {
    for (const Step& step : steps) {
      const size_t start = ++now;
      const size_t touched_before = touched.size();
      for (const Pointer& pointer : step.pointers) touch(pointer);
      for (const Steps& block : step.blocks) visit(block);
      if (step.kind != Step::Kind::while_loop && step.kind != Step::Kind::repeat) continue;
      // The next trip needs again whatever was there before the loop.
      for (size_t i = touched_before; i < touched.size(); ++i) {
        if (lifetimes[touched[i]].first <= start) lifetimes[touched[i]].last = now;
      }
    }
  }
};

/// The buffers that only the host program touches, each as a whole. The parts of a long program share no variables.
std::vector<bool> host_variables(const Plan& plan) {
  std::vector<bool> is_variable;
  const int64_t most_bytes = count_steps(plan.steps) > most_steps_in_function ? 0 : 8;
  for (const Dim& bytes : plan.buffers) {
    is_variable.push_back(bytes.is_constant() && bytes.value() > 0 && bytes.value() <= most_bytes);
  }
  const auto rule_out = [&](const Pointer& pointer) {
    if (pointer.space == Pointer::Space::arena) is_variable[pointer.index] = false;
  };
  for_each_step(plan.steps, [&](const Step& step) {
    const bool has_loops = step.kind == Step::Kind::fill || step.kind == Step::Kind::sort ||
                           (step.kind == Step::Kind::kernel && plan.kernels[step.kernel].family != Family::scalar);
    if (has_loops) std::ranges::for_each(step.pointers, rule_out);
  });
  return is_variable;
}

}  // namespace

void assign_slots(Plan& plan) {
  Liveness liveness{std::vector<Lifetime>(plan.buffers.size())};
  liveness.visit(plan.steps);
  const std::vector<Lifetime>& lifetimes = liveness.lifetimes;

  std::vector<size_t> buffers(plan.buffers.size());
  std::iota(buffers.begin(), buffers.end(), 0);
  std::ranges::stable_sort(buffers, {}, [&](size_t buffer) { return lifetimes[buffer].first; });
  using Slot = std::pair<double, size_t>;  // Its typical size and its number.
  std::multimap<size_t, Slot> busy_until;
  std::vector<std::set<Slot>> free_by_stage(plan.stages.size() + 1);
  plan.slot_of_buffer.assign(buffers.size(), Plan::in_registers);
  std::erase_if(buffers, [is_variable = host_variables(plan)](size_t buffer) { return is_variable[buffer]; });
  for (const size_t buffer : buffers) {
    for (; !busy_until.empty() && busy_until.begin()->first < lifetimes[buffer].first;
         busy_until.erase(busy_until.begin())) {
      const Slot& slot = busy_until.begin()->second;
      free_by_stage[plan.stage_of_slot[slot.second]].insert(slot);
    }
    // The smallest free slot that fits, or else the largest, which grows.
    const double bytes = estimate(plan.buffers[buffer]);
    const size_t stage = plan.stage_of({plan.buffers[buffer]});
    std::set<Slot>& free = free_by_stage[stage];
    if (free.empty()) {
      free.emplace(0, plan.stage_of_slot.size());
      plan.stage_of_slot.push_back(stage);
    }
    const auto fitting = free.lower_bound({bytes, 0});
    const auto [size, slot] = free.extract(fitting != free.end() ? fitting : std::prev(fitting)).value();
    plan.slot_of_buffer[buffer] = slot;
    busy_until.emplace(lifetimes[buffer].last, Slot{std::max(size, bytes), slot});
  }
}

}  // namespace sylvite
