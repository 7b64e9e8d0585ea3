// A libFuzzer target: any bytes import to a graph that verifies, or are refused with an Error.
#include "engine/ir/verify.h"
#include "engine/onnx/import.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {  // NOLINT(readability-identifier-naming)
  std::unique_ptr<sylvite::Graph> graph;
  try {
    graph = sylvite::onnx::import_model({reinterpret_cast<const char*>(data), size});
  } catch (const sylvite::Error&) {
    return 0;
  }
  sylvite::verify(*graph);
  return 0;
}
