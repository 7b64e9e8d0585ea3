// A kernel: a nest of loops that computes one expression and stores it. This is all that Halide is told.
#pragma once

#include "engine/ir/indexing.h"

namespace sylvite {

/// A node of a kernel's expression. Its operands come before it.
struct Term {
  enum class Kind : uint8_t {
    number,
    size,    ///< The value of `dim`.
    load,    ///< From `buffer` at `dim`, plus its operand if it has one.
    map,     ///< `function` of the operands.
    reduce,  ///< `function` over `loops` of one operand, or the sum of the product of two.
    blend,   ///< Its operand along its one loop, weighted by the row `dim` of `matrix`.
    store,   ///< Its first operand goes to `buffer` at `dim`, plus the second if any. `function` joins old and new.
  };

  Kind kind = Kind::number;
  Element element = Element::float32;
  std::vector<size_t> operands{};
  Function function = Function::none;
  size_t buffer = 0;
  Dim dim = 0;
  Scalar number{};
  Loops loops{};  ///< Outermost first.
  Order order = Order::any;
  std::vector<float> matrix{};
};

/// The schedules.
enum class Family : uint8_t {
  map,      ///< No reduction.
  row,      ///< Reductions that are vectorised along their own last loop, and shared by a row of results.
  column,   ///< Reductions that are vectorised across the columns that share them.
  tile,     ///< One reduction for each result, accumulated in a tile of registers: products and windows.
  scatter,  ///< Stores at addresses that come from data, in order.
  scalar,   ///< No loop at all: C in the host program.
};

/// What of a kernel the target's vector unit can do. The rest is scalar code.
enum class Vectors : uint8_t { all, reduction, none };

/// Two products of such a weight with unsigned bytes still fit 16 bits. Quantisers call it the reduced range.
inline constexpr int small_weight = 64;

struct Kernel {
  Loops loops;              ///< Outermost first.
  std::vector<Term> terms;  ///< The last is the store.
  Family family = Family::map;
  std::string vector_loop{};  ///< Empty if there is nothing to vectorise among `loops`.
  /// If not zero, one factor of the product is packed in panels this wide along the vector loop, the last one padded.
  int64_t panel = 0;
  /// Whether the reduction's last loop is as long as a dot-product instruction, with both factors dense along it.
  bool dot = false;
  /// Whether that instruction takes four bytes, and the packed ones are signed constants within `small_weight` of zero.
  bool has_small_weights = false;
  /// Whether the packed factor is a weight that comes from main memory, since the model is larger than a cache.
  bool streams = false;
  /// Whether threads may share it. It then takes two more arguments: which part to compute, and of how many.
  bool splits = false;
  /// Whether each product is rounded before it is added.
  bool is_exact = false;
  Vectors vectors = Vectors::all;
  size_t buffer_count = 0;  ///< Its arguments are this many pointers, the output first...
  size_t size_count = 0;    ///< ...and this many sizes, which dims name by `size_name`.

  [[nodiscard]] const Term& store() const { return terms.back(); }
  [[nodiscard]] bool is_large_tile() const { return family == Family::tile && splits; }
  /// Whether a term's value changes along a loop.
  [[nodiscard]] bool varies(size_t term, const std::string& loop) const;
  [[nodiscard]] std::vector<size_t> reductions() const;
  /// Whether a reduction's value changes along a loop.
  [[nodiscard]] bool is_row_loop(const std::string& loop) const;
  /// Whether the loop picks the row of a blend's matrix. Unrolling it leaves only that row's arithmetic.
  [[nodiscard]] bool is_blend_loop(const std::string& loop) const;
  /// What a term is made of by blends alone, which may be the term itself.
  [[nodiscard]] size_t beneath_blends(size_t term) const;
  /// The loops of those blends, outermost first.
  [[nodiscard]] Loops blended_taps(size_t term) const;
  [[nodiscard]] const Loop& loop(const std::string& name) const;
};

/// How many panels hold the columns. Tiles must share them evenly, so a count that suits no small tile gets one more.
Dim panel_count(const Dim& columns, const Dim& width);

inline std::string size_name(size_t position) { return "size" + std::to_string(position); }
std::string_view format_as(Family family);

/// One line of JSON. Equal kernels give equal text, so it is also the key of the kernel cache.
std::string serialize(const Kernel& kernel);
Kernel deserialize_kernel(std::string_view text);

}  // namespace sylvite
