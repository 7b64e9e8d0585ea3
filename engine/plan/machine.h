// What the planner must know of a target. All of a target's instruction sets share one weights file.
#pragma once

#include <cstdint>

namespace sylvite {

struct Machine {
  int64_t lanes;          ///< Numbers of 32 bits in a vector.
  int64_t panel;          ///< Columns of packed weights that lie together.
  int64_t dot_depth = 4;  ///< Neighbouring products that an integer dot-product instruction adds up.
  bool widens = false;    ///< Whether that instruction takes 16-bit operands, so that activations are best stored so.
  bool has_byte_dot = false;       ///< A second instruction, for four products of unsigned by signed bytes.
  bool needs_equal_signs = false;  ///< Whether it cannot multiply unsigned by signed bytes.
  /// If not zero, vectors hold only integers, and always this many.
  int64_t integer_lanes = 0;
  bool lacks_half = false;  ///< Whether converting a float16 takes a dozen instructions, and not one.
  bool has_threads = true;
  int64_t overread = 0;  ///< Bytes past a buffer's end that a load may touch.
};

inline constexpr Machine wasm_machine{.lanes = 4, .panel = 8, .dot_depth = 2, .widens = true, .lacks_half = true};
inline constexpr Machine relaxed_machine = [] {
  Machine machine = wasm_machine;
  machine.has_byte_dot = true;
  return machine;
}();
// A panel's row is one cache line: a vector of AVX-512, two of AVX2 or four of NEON.
inline constexpr Machine x86_machine{.lanes = 16, .panel = 16};
inline constexpr Machine arm_machine{.lanes = 4, .panel = 16, .needs_equal_signs = true, .lacks_half = true};
// LLVM's code for part of an HVX vector is slow and at times wrong, so each has a register's worth of the narrowest
// type. Spare lanes of 32 bits may all lie past a buffer's end, and a load takes whole aligned vectors.
inline constexpr int64_t hvx_bytes = 128;
inline constexpr Machine hexagon_machine{
    .lanes = 32, .panel = 8, .integer_lanes = hvx_bytes, .has_threads = false, .overread = 5 * hvx_bytes};

}  // namespace sylvite
