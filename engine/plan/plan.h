// The plan: a graph turned into kernels, the steps that call them, and the memory that they use.
#pragma once

#include "engine/passes/samples.h"
#include "engine/plan/kernel.h"
#include "engine/plan/machine.h"

namespace sylvite {

/// Less work than this is done before another thread could help.
inline constexpr int64_t least_shared_work = 400'000;

/// Buffers and weights start on cache lines.
inline constexpr int64_t alignment = 64;

struct Pointer {
  enum class Space : uint8_t { input, output, weights, state, arena, stack };
  Space space = Space::arena;
  size_t index = 0;  ///< Of an input, an output, a weight, a parameter, a buffer or a stack.
  Dim offset = 0;    ///< In bytes. That of a stack counts from its top.
  friend bool operator==(const Pointer&, const Pointer&) = default;
};

struct Step {
  enum class Kind : uint8_t {
    kernel,   ///< `pointers` and `sizes` are its arguments.
    copy,     ///< To the first pointer from the second, `sizes[0]` bytes.
    fill,     ///< With `number`: `sizes` are the length of a run, the number of runs and their stride.
    sort,     ///< The result, the keys and scratch space; `sizes` are the rows, their length and how many are wanted.
    check,    ///< Fails with `text` unless the condition holds.
    bind,     ///< Starts the stage `kernel`, whose size is at the pointer, or fails with `text`.
    push,     ///< Moves the top of the pointer's stack up by `sizes[0]` bytes.
    pop,      ///< Moves it down, or fails with `text`.
    if_else,  ///< One of two blocks.
    while_loop,  ///< Its block, while the condition holds.
    repeat,      ///< Its block, `sizes[0]` times, counted by the symbol `text`.
  };

  Kind kind;
  /// The condition of a check, a branch or a loop is the bool at the one pointer, or else `condition`.
  std::vector<Pointer> pointers{};
  Shape sizes{};
  Dim condition = 1;  ///< Other steps are skipped when it is zero.
  size_t kernel = 0;
  Scalar number{};     ///< Of a sort, only its type matters: that of the keys.
  std::string text{};  ///< By default, the nodes of the user's model that it computes.
  Dim flops = 0;
  Dim work = 0;  ///< Of a kernel, roughly in multiply-adds.
  std::vector<std::vector<Step>> blocks{};
};
using Steps = std::vector<Step>;

/// A C compiler's time and memory grow faster than a function, so a host program with more steps is cut into parts.
inline constexpr size_t most_steps_in_function = 256;

struct Port {
  std::string name;
  Type type;
  size_t weight = 0;  ///< Of a parameter: its first value.
};

struct Plan {
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  SampleAxes samples;
  std::vector<Kernel> kernels;  ///< All different.
  Steps steps;
  std::vector<Tensor> weights;
  std::map<size_t, int64_t>
      interleaved;  ///< The weights that it rearranges when it loads, with the width of their panels.
  std::vector<Port> parameters;
  Shape buffers;  ///< Their sizes in bytes.
  /// Buffers that are never live together share a slot of the arena.
  std::vector<size_t> slot_of_buffer;
  /// In place of a slot, for a few bytes that no kernel's loop reads: they are a variable of the host program.
  static constexpr size_t in_registers = SIZE_MAX;
  std::vector<size_t> stage_of_slot;
  /// Each size that comes from data starts a stage, with an arena of its own. They are numbered from 1 in the order of
  /// the steps, and stage 0 has the inputs' sizes.
  std::map<std::string, size_t> stages;
  size_t stack_count = 0;
  bool is_profiled = false;            ///< The last output then gets the time of each step.
  std::vector<size_t> profile_places;  ///< Of its steps in that output, if they are not in order.
  bool is_guarded = false;  ///< For tests: each step then works on copies of its buffers, beside unmapped pages.
  Shape extents;            ///< Loop extents with symbols, which a call must keep within `size_limit`.

  /// The stage from which on the dims are known.
  [[nodiscard]] size_t stage_of(const Shape& dims) const;
};

/// The graph must have been optimised. It is rewritten further for the machine.
Plan make_plan(Graph& graph, const Machine& machine);

void for_each_step(const Steps& steps, const std::function<void(const Step&)>& visit);
size_t count_steps(const Steps& steps);
/// The share of the multiply-adds that the vector unit does, at typical sizes and with each step counted once.
double vector_share(const Plan& plan);
/// The steps, one to a line, for people.
std::string describe(const Plan& plan);
/// A step in a few words, such as "tile 49x512 over 3x1536".
std::string summarize(const Plan& plan, const Step& step);

}  // namespace sylvite
