// The instruction sets that kernels are compiled for, with what the schedules need to know of each.
#pragma once

#include <array>
#include <string_view>

namespace sylvite::halide_gen {

/// Whether the instruction set of this name has WebAssembly's relaxed SIMD.
constexpr bool is_relaxed(std::string_view isa) { return isa == "relaxed" || isa == "fused"; }

struct Isa {
  std::string_view name;
  std::string_view halide_target;
  int vector_bytes;
  /// Vector registers that a tile may fill. V8 keeps one of x86's sixteen for itself.
  int registers;
  /// Rows of a tile. Each may need an address register.
  int most_rows;
  bool has_fma;
  /// A browser allocates the registers, in haste.
  bool is_jitted = false;
  /// Whether every vector has `vector_bytes` lanes, so that 32-bit numbers take four registers.
  bool has_fixed_lanes = false;
  /// What LLVM must be told, to make right and fast code.
  const char* llvm_arguments = nullptr;

  [[nodiscard]] constexpr bool has(std::string_view feature) const {
    return halide_target.find(feature) != std::string_view::npos;
  }
  [[nodiscard]] constexpr bool has_vnni() const { return has("zen4") || has("sapphirerapids"); }
  /// Older V8 issues all of a step's loads before its arithmetic, so each needs a register of its own. Multiply-adds
  /// gain too much from a larger tile to allow for that.
  [[nodiscard]] constexpr bool loads_first() const { return is_jitted && !has_fma; }
  /// Halide uses Arm's conversions of float16 only where there is also arithmetic on it.
  [[nodiscard]] constexpr bool converts_half() const { return has("f16c"); }
};

inline constexpr std::array<Isa, 11> isa_table{{
    {"wasm", "wasm-32-wasmrt-wasm_simd128", 16, 15, 7, false, true},
    {"relaxed", "wasm-32-wasmrt-wasm_simd128", 16, 15, 7, false, true},
    {"fused", "wasm-32-wasmrt-wasm_simd128", 16, 15, 7, true, true},
    {"sse", "x86-64-linux-sse41", 16, 16, 8, false},
    // An epilogue's constants would be hoisted above the product, and take registers from its totals.
    {"avx2", "x86-64-linux-sse41-avx-avx2-fma-f16c", 32, 16, 8, true, false, false, "-disable-machine-licm"},
    {"avx512", "x86-64-linux-sse41-avx-avx2-fma-f16c-avx512-avx512_skylake", 64, 32, 14, true},
    // Halide has VNNI only as part of this processor's features.
    {"vnni", "x86-64-linux-sse41-avx-avx2-fma-f16c-avx512-avx512_skylake-avx512_cannonlake-avx512_zen4", 64, 32, 14,
     true},
    {"amx", "x86-64-linux-sse41-avx-avx2-fma-f16c-avx512-avx512_sapphirerapids", 64, 32, 14, true},
    {"neon", "arm-64-linux", 16, 32, 8, true},
    {"dot", "arm-64-linux-arm_dot_prod", 16, 32, 8, true},
    // The software pipeliner loses values that a loop keeps for two trips, and late if-conversion aborts on live vector
    // pairs.
    {"hvx", "hexagon-32-noos-hvx-hvx_v66", 128, 8, 4, false, false, true, "-enable-pipeliner=false -ifcvt-limit=0"},
}};

}  // namespace sylvite::halide_gen
