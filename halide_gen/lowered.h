// Short ways to write Halide's lowered code, for the steps that rewrite it.
#pragma once

#include <Halide.h>

namespace sylvite::halide_gen {

inline Halide::Expr variable(const std::string& name) {
  return Halide::Internal::Variable::make(Halide::Int(32), name);
}

inline Halide::Expr pointer(const std::string& name) {
  return Halide::Internal::Variable::make(Halide::Handle(), name);
}

inline Halide::Internal::Stmt serial_loop(const std::string& name, const Halide::Expr& trips,
                                          const Halide::Internal::Stmt& body) {
  return Halide::Internal::For::make(name, 0, trips, Halide::Internal::ForType::Serial, Halide::Partition::Never,
                                     Halide::DeviceAPI::None, body);
}

}  // namespace sylvite::halide_gen
