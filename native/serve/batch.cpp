#include "native/serve/batch.h"

#include <algorithm>
#include <numeric>

namespace sylvite::serve {
namespace {

/// Calls `copy` with each run of a part's bytes and its place in the whole. The parts lie side by side along `axis`.
template <typename Copy>
void for_each_run(const Tensor& whole, const std::vector<Tensor>& parts, int64_t axis, Copy copy) {
  if (whole.size() == 0) return;
  const int64_t rows = std::reduce(whole.shape().begin(), whole.shape().begin() + axis, int64_t{1}, std::multiplies());
  std::byte* place = whole.address(0);
  for (int64_t row = 0; row < rows; ++row) {
    for (const Tensor& part : parts) {
      const size_t bytes = part.bytes().size() / rows;
      copy(part.bytes().subspan(row * bytes, bytes), place);
      place += bytes;
    }
  }
}

Tensor resized(const Tensor& tensor, int64_t axis, int64_t size) {
  Ints shape = tensor.shape();
  shape[axis] = size;
  return {tensor.element(), shape};
}

Tensor join(const std::vector<Tensor>& parts, int64_t axis, int64_t total) {
  if (axis == SampleAxes::none) return parts[0];
  const Tensor whole = resized(parts[0], axis, total);
  for_each_run(whole, parts, axis, [](std::span<std::byte> run, std::byte* place) { std::ranges::copy(run, place); });
  return whole;
}

/// The parts are copies, so that one which a sequence keeps does not keep the others.
std::vector<Tensor> split(const Tensor& whole, int64_t axis, const Ints& counts, int64_t total) {
  std::vector<Tensor> parts;
  for (const int64_t count : counts)
    parts.push_back(axis == SampleAxes::none ? whole : resized(whole, axis, whole.shape()[axis] / total * count));
  if (axis == SampleAxes::none) return parts;
  for_each_run(whole, parts, axis,
               [](std::span<std::byte> run, const std::byte* place) { std::copy_n(place, run.size(), run.begin()); });
  return parts;
}

}  // namespace

int64_t count_samples(const Version& version, const Call& call) {
  if (!version.can_batch()) return 0;
  const Manifest& manifest = version.manifest();
  std::optional<int64_t> count;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    const int64_t axis = manifest.samples.inputs[i];
    if (axis == SampleAxes::none) continue;
    const int64_t size = call.inputs[i].shape()[axis];
    if (count.value_or(size) != size) return 0;
    count = size;
  }
  return count.value_or(0);
}

bool can_join(const Version& version, const Call& a, const Call& b) {
  for (size_t i = 0; i < a.inputs.size(); ++i) {
    const int64_t samples = version.manifest().samples.inputs[i];
    if (samples == SampleAxes::none && a.inputs[i] != b.inputs[i]) return false;
    for (int64_t axis = 0; axis < std::ssize(a.inputs[i].shape()); ++axis) {
      if (axis != samples && a.inputs[i].shape()[axis] != b.inputs[i].shape()[axis]) return false;
    }
  }
  return true;
}

void run_joined(const Version& version, size_t worker, const std::vector<Call*>& calls) {
  if (calls.size() == 1) return version.run(worker, *calls[0]);
  const SampleAxes& axes = version.manifest().samples;
  Ints counts;
  for (const Call* call : calls) counts.push_back(count_samples(version, *call));
  const int64_t total = std::reduce(counts.begin(), counts.end());
  Call whole;
  for (size_t i = 0; i < axes.inputs.size(); ++i) {
    std::vector<Tensor> parts;
    parts.reserve(calls.size());
    for (const Call* call : calls) parts.push_back(call->inputs[i]);
    whole.inputs.push_back(join(parts, axes.inputs[i], total));
  }
  version.run(worker, whole);
  for (Call* call : calls) call->outputs.resize(axes.outputs.size());
  for (size_t i = 0; i < axes.outputs.size(); ++i) {
    std::vector<Tensor> parts = split(whole.outputs[i], axes.outputs[i], counts, total);
    for (size_t k = 0; k < calls.size(); ++k) calls[k]->outputs[i] = std::move(parts[k]);
  }
}

}  // namespace sylvite::serve
