// Reads a model from a file.
#pragma once

#include "engine/passes/specialize.h"
#include "native/system/files.h"

namespace sylvite {

/// An ONNX file, with the external data beside it, or the text form. An error names the file.
std::unique_ptr<Graph> read_model(const Path& path, const Specialization& choices = {});

}  // namespace sylvite
