// A libFuzzer target: any text parses to a graph whose printed form parses too, or is refused with an Error.
#include "engine/ir/text.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {  // NOLINT(readability-identifier-naming)
  std::unique_ptr<sylvite::Graph> graph;
  try {
    graph = sylvite::parse({reinterpret_cast<const char*>(data), size});
  } catch (const sylvite::Error&) {
    return 0;
  }
  sylvite::parse(sylvite::print(*graph));
  return 0;
}
