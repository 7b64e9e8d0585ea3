// Prints Silero VAD's chance of speech for each frame of a buzz. The same file builds natively and with Emscripten.
#include <array>
#include <cstdio>

#include "vad/model.h"

int main() {
  vad_model* model = nullptr;
  const char* failure = vad_create(vad_weights_path, &model);

  std::array<float, 576> samples{};
  for (size_t i = 0; i < samples.size(); ++i) samples[i] = (static_cast<float>(i % 128) / 256) - 0.25F;
  const std::array<float, 256> state{};
  const std::array<int64_t, 2> input_dims{1, 576};
  const std::array<int64_t, 3> state_dims{2, 1, 128};
  std::array<sylvite_tensor, vad_input_count> inputs{
      {{SYLVITE_FLOAT32, 2, input_dims.data(), samples.data()}, {SYLVITE_FLOAT32, 3, state_dims.data(), state.data()}}};
  std::array<sylvite_tensor, vad_output_count> outputs{};

  for (int frame = 0; frame < 4 && failure == nullptr; ++frame) {
    failure = vad_run(model, inputs.data(), outputs.data());
    if (failure != nullptr) break;
    std::printf("%g\n", *static_cast<const float*>(outputs[0].data));
    inputs[1] = outputs[1];
  }
  if (failure != nullptr) std::fprintf(stderr, "%s\n", failure);
  vad_destroy(model);
  return failure == nullptr ? 0 : 1;
}
