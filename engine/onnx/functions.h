// The functions that an ONNX model defines for itself.
#pragma once

#include "engine/onnx/proto.h"

namespace sylvite::onnx {

/// Replaces each call, in every subgraph, with a copy of the function's body.
void expand_functions(ModelProto& model);

}  // namespace sylvite::onnx
