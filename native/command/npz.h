// NumPy's .npz files: a zip archive of .npy arrays.
#pragma once

#include "engine/ir/tensor.h"
#include "native/system/files.h"

namespace sylvite {

NamedTensors read_npz(const Path& path);
/// An earlier file stays whole if this fails.
void write_npz(const Path& path, const NamedTensors& tensors);

}  // namespace sylvite
