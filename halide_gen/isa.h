// The instruction sets that kernels are compiled for, with what the schedules need to know of each.
#pragma once

#include <array>
#include <string_view>

namespace sylvite::halide_gen {

struct Isa {
  std::string_view name;
  std::string_view halide_target;
  int vector_bytes;
  /// Vector registers that a tile may fill. V8 keeps one of x86's sixteen for itself.
  int registers;
  /// Rows of a tile. Each may need an address register.
  int most_rows;
  bool has_fma;
  /// A browser allocates the registers, in haste. Older V8 issues all of a step's loads before its arithmetic, so each
  /// needs a register of its own.
  bool is_jitted;
};

inline constexpr std::array<Isa, 5> isa_table{{
    {"wasm", "wasm-32-wasmrt-wasm_simd128", 16, 15, 7, false, true},
    {"relaxed", "wasm-32-wasmrt-wasm_simd128", 16, 15, 7, false, true},
    {"avx2", "x86-64-linux-sse41-avx-avx2-fma-f16c", 32, 16, 8, true, false},
    {"avx512", "x86-64-linux-sse41-avx-avx2-fma-f16c-avx512-avx512_skylake", 64, 32, 14, true, false},
    // Halide has VNNI only as part of this processor's features.
    {"vnni", "x86-64-linux-sse41-avx-avx2-fma-f16c-avx512-avx512_skylake-avx512_cannonlake-avx512_zen4", 64, 32, 14,
     true},
}};

}  // namespace sylvite::halide_gen
