// A model that can be called: a compiled folder of any target, or a graph in the evaluator.
#pragma once

#include <mutex>

#include "native/load/manifest.h"

namespace sylvite {

/// Calls from several threads take turns.
class Model {
 public:
  explicit Model(Manifest manifest);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  virtual ~Model() = default;

  [[nodiscard]] const Manifest& manifest() const { return manifest_; }
  NamedTensors run(const NamedTensors& inputs);
  /// Inputs and outputs are in the manifest's order.
  std::vector<Tensor> run_in_order(const std::vector<Tensor>& inputs);
  /// The mean milliseconds a call over `seconds`, after warming up for as long.
  double time(const NamedTensors& inputs, double seconds);

  /// For any thread. While it is set, a native model's call fails at the next trip of a loop, and changes no state.
  virtual void set_cancelled(bool /*is_cancelled*/) {}

  /// The parameters, by name.
  NamedTensors get_state();
  /// Sets those that are given. If one is wrong, it sets none.
  void set_state(const NamedTensors& state);
  void reset_state();

 protected:
  /// By their positions in the manifest. A value has been checked.
  virtual Tensor read_parameter(size_t index) = 0;
  virtual void write_parameter(size_t index, const Tensor& value) = 0;
  virtual void reset_parameters() = 0;
  virtual std::vector<Tensor> call(const std::vector<Tensor>& inputs) = 0;
  virtual double time_calls(const std::vector<Tensor>& inputs, double seconds);

 private:
  Manifest manifest_;
  std::vector<std::string> input_names_ = names_of(manifest_.inputs);
  std::mutex mutex_;
};

/// A model for this processor runs in this process, a web model in Node, and others in qemu-user, on one thread.
/// A call uses at most `threads`.
std::unique_ptr<Model> load(const Path& folder, int threads = 1);
std::unique_ptr<Model> load_reference(const Graph& graph);

std::unique_ptr<Model> load_library(const Path& folder, Manifest manifest, int threads);
std::unique_ptr<Model> load_in_node(const Path& folder, Manifest manifest, int threads);
std::unique_ptr<Model> load_in_emulator(const Path& folder, Manifest manifest);

/// Copies a compiled folder, as carefully as a compile writes one.
void copy_folder(const Path& from, const Path& to);

}  // namespace sylvite
