// Makes a kernel compute one part of its output, so that threads can share it.
#pragma once

#include <Halide.h>

namespace sylvite::halide_gen {

/// The names of the kernel's last two arguments, which are int32.
inline constexpr const char* part_name = "part";
inline constexpr const char* parts_name = "parts";

/// Each element is still computed by the same instructions, so no result depends on the number of parts.
Halide::Internal::Stmt split_into_parts(const Halide::Internal::Stmt& body, const std::string& output);
/// A negative part then does nothing, for that many trips of a loop. To a browser the kernel looks hot.
Halide::Internal::Stmt allow_idling(const Halide::Internal::Stmt& body);

}  // namespace sylvite::halide_gen
