// What the importers of convolutions share.
#pragma once

#include "engine/onnx/operator.h"
#include "engine/ops/window.h"

namespace sylvite::onnx {

Window read_window(Call& call);
Value import_conv(Call& call);
Value import_gemm(Call& call);
/// The weights, which must agree with the attribute kernel_shape.
Value checked_weights(Call& call, Value weights);

}  // namespace sylvite::onnx
