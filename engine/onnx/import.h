// The ONNX importer.
#pragma once

#include <memory>
#include <span>

#include "engine/passes/specialize.h"

namespace sylvite::onnx {

/// Fills `bytes` from `offset` on in the file that the model calls `location`, or throws an Error.
using ReadExternal = std::function<void(const std::string& location, int64_t offset, std::span<std::byte> bytes)>;

std::unique_ptr<Graph> import_model(std::string_view bytes, const Specialization& choices = {},
                                    const ReadExternal& read_external = {});

/// The inputs, without importing the nodes.
std::vector<DeclaredInput> declared_inputs(std::string_view bytes);

/// A TensorProto, as ONNX's test data stores each input and output.
Tensor decode_tensor(std::string_view bytes);

/// Whether a file that starts with these bytes stands in for one that Git LFS has not fetched.
bool is_lfs_pointer(std::string_view start);

/// In alphabetical order.
std::vector<std::string> supported_operators();
/// What one of them refuses, in Markdown.
std::string limits_of(const std::string& name);

}  // namespace sylvite::onnx
