#include "halide_gen/matrix.h"

#include <algorithm>
#include <ranges>

#include "halide_gen/lowered.h"

namespace sylvite::halide_gen {
namespace {

namespace ir = Halide::Internal;
using Halide::Expr;

constexpr int register_rows = 16;
constexpr int row_bytes = 64;
constexpr int register_bytes = register_rows * row_bytes;
constexpr int dot_bytes = 4;
constexpr int panel_columns = row_bytes / dot_bytes;
// Four registers of totals leave the other four for the factors.
constexpr int most_panels = 4;
// With fewer rows or steps in a register, vectors are as fast.
constexpr int least_rows = 4;
constexpr int least_steps = 4;
constexpr const char* load_name = "tile_load";

int largest_divisor(int64_t number, int most) {
  while (number % most != 0) --most;
  return most;
}

struct Product {
  explicit Product(const Kernel& kernel)
      : sum(kernel.terms[kernel.reductions()[0]]),
        is_swapped(kernel.varies(sum.operands[0], kernel.vector_loop)),
        data(kernel.terms[sum.operands[is_swapped ? 1 : 0]]),
        weights(kernel.terms[sum.operands[is_swapped ? 0 : 1]]),
        loops(sum.loops.begin(), sum.loops.end() - 1) {}

  const Term& sum;
  bool is_swapped;
  const Term& data;
  const Term& weights;
  Loops loops;  ///< Without the dot product's own.

  /// Whether both factors are bytes at addresses that each summed loop moves evenly.
  [[nodiscard]] bool is_regular() const {
    return std::ranges::all_of(std::array{&data, &weights}, [&](const Term* factor) {
      const auto is_even = [&](const Loop& loop) { return stride_of(factor->dim, loop.name).has_value(); };
      return factor->kind == Term::Kind::load && factor->operands.empty() && factor->element != Element::boolean &&
             byte_size(factor->element) == 1 && std::ranges::all_of(loops, is_even);
    });
  }
};

Expr call(const Halide::Type& type, const char* name, const std::vector<Expr>& arguments) {
  return ir::Call::make(type, name, arguments, ir::Call::Intrinsic);
}

Expr size(int count) { return Halide::cast<int16_t>(count); }
Expr wide(const Expr& number) { return Halide::cast<int64_t>(number); }

class UseMatrixUnit : public ir::IRMutator {
 public:
  UseMatrixUnit(const Algorithm& algorithm, const Tile& tile)
      : algorithm_(algorithm), tile_(tile), product_(algorithm.kernel) {}

 protected:
  using IRMutator::visit;

  // Only the tile's first corner is visited, to learn its addresses.
  ir::Stmt visit(const ir::For* loop) override {
    return loop->name.starts_with(totals_name) ? ir::LetStmt::make(loop->name, loop->min, mutate(loop->body))
                                               : IRMutator::visit(loop);
  }

  Expr visit(const ir::Load* load) override {
    corners_[load->name] = load->index;
    return load;
  }

  ir::Stmt visit(const ir::Store* store) override {
    if (!store->name.starts_with(totals_name)) return store;
    mutate(ir::substitute_in_all_lets(store->value));
    const auto for_each_panel = [&](const auto& make) {
      std::vector<ir::Stmt> statements;
      for (int panel = 0; panel < tile_.vectors; ++panel) statements.push_back(make(panel));
      return ir::Block::make(statements);
    };
    const Expr rows = size(tile_.rows);
    const ir::Stmt clear = for_each_panel(
        [&](int panel) { return set_totals(panel, call(totals_, "tile_zero", {rows, size(row_bytes)})); });

    const int depth = tile_.steps * dot_bytes;
    const Expr data = load(product_.data, 0, tile_.rows, depth, *stride_of(product_.data.dim, tile_.row_loop));
    ir::Stmt sum = ir::LetStmt::make(
        "rows", data, for_each_panel([&](int panel) {
          const Expr weights = load(product_.weights, panel, tile_.steps, row_bytes, row_bytes);
          const Expr held = ir::Variable::make(data.type(), "rows");
          return set_totals(
              panel, call(totals_, "tile_matmul", {rows, size(row_bytes), size(depth), totals(panel), held, weights}));
        }));
    for (const Loop& loop : std::views::reverse(product_.loops)) {
      sum = serial_loop(loop.name + ".matrix", algorithm_.index(floor_divide(loop.extent, pace(loop))), sum);
    }

    const ir::Stmt save = for_each_panel([&](int panel) {
      return ir::Evaluate::make(call(Halide::Int(32), "tile_store",
                                     {rows, size(row_bytes), pointer(store->name), wide(panel * row_bytes),
                                      wide(tile_.vectors * row_bytes), totals(panel)}));
    });
    ir::Stmt result = ir::Block::make({clear, sum, save});
    for (int panel = 0; panel < tile_.vectors; ++panel) {
      result = ir::Allocate::make(register_name(panel), Halide::Int(32), Halide::MemoryType::AMXTile, {totals_.lanes()},
                                  ir::const_true(), result);
    }
    return result;
  }

 private:
  static std::string register_name(int panel) { return "matrix" + std::to_string(panel); }

  [[nodiscard]] int pace(const Loop& loop) const { return loop == product_.loops.back() ? tile_.steps : 1; }

  [[nodiscard]] Expr load(const Term& factor, int panel, int rows, int bytes, const Dim& stride) const {
    const std::string buffer = buffer_name(factor.buffer);
    const auto at = [&](int column) { return substitute(factor.dim, {{algorithm_.kernel.vector_loop, column}}); };
    Expr offset = corners_.at(buffer) + algorithm_.index(at(panel * panel_columns) - at(0));
    for (const Loop& loop : product_.loops) {
      offset += variable(loop.name + ".matrix") * algorithm_.index(*stride_of(factor.dim, loop.name) * pace(loop));
    }
    return call(halide_type(factor.element).with_lanes(register_bytes), load_name,
                {size(rows), size(bytes), pointer(buffer), wide(offset), wide(algorithm_.index(stride))});
  }

  [[nodiscard]] Expr totals(int panel) const {
    return ir::Load::make(totals_, register_name(panel), whole_, {}, {}, ir::const_true(totals_.lanes()), {});
  }

  [[nodiscard]] ir::Stmt set_totals(int panel, const Expr& value) const {
    return ir::Store::make(register_name(panel), value, whole_, {}, ir::const_true(totals_.lanes()), {});
  }

  const Algorithm& algorithm_;
  const Tile& tile_;
  Product product_;
  Halide::Type totals_ = Halide::Int(32, register_rows* panel_columns);
  Expr whole_ = ir::Ramp::make(0, 1, totals_.lanes());
  std::map<std::string, Expr> corners_;
};

}  // namespace

std::optional<Tile> matrix_tile(const Algorithm& algorithm) {
  const Kernel& kernel = algorithm.kernel;
  if (algorithm.isa.name != "amx" || !kernel.dot || kernel.panel != panel_columns) return std::nullopt;
  const Product product(kernel);
  const Dim panels = panel_count(kernel.loop(kernel.vector_loop).extent, kernel.panel);
  if (product.sum.element != Element::int32 || product.loops.empty() || !product.is_regular()) return std::nullopt;
  const Loop& inner = product.loops.back();
  if (!inner.extent.is_constant() || stride_of(product.data.dim, inner.name) != Dim(dot_bytes) ||
      stride_of(product.weights.dim, inner.name) != Dim(row_bytes))
    return std::nullopt;
  Tile tile{.lanes = panel_columns,
            .vectors = panels.is_constant() ? largest_divisor(panels.value(), most_panels) : 1,
            .steps = largest_divisor(inner.extent.value(), register_rows)};
  // Of equal loops the inner one wins, since a symbolic batch is often short.
  for (const Loop& loop : kernel.loops) {
    const Dim rows = loop.extent.is_constant() ? ceil_divide(loop.extent, ceil_divide(loop.extent, register_rows))
                                               : Dim(register_rows);
    if (rows.value() >= tile.rows && !depends_on(product.weights.dim, loop.name) &&
        stride_of(product.data.dim, loop.name)) {
      tile.rows = static_cast<int>(rows.value());
      tile.row_loop = loop.name;
    }
  }
  return tile.rows >= least_rows && tile.steps >= least_steps ? std::optional(tile) : std::nullopt;
}

ir::Stmt use_matrix_unit(const ir::Stmt& body, const Algorithm& algorithm, const Tile& tile) {
  return UseMatrixUnit(algorithm, tile).mutate(body);
}

Expr matrix_offset(const ir::Call& call, const std::string& buffer) {
  return call.name == load_name && ir::equal(call.args[2], pointer(buffer)) ? Halide::cast<int32_t>(call.args[3])
                                                                            : Expr();
}

}  // namespace sylvite::halide_gen
