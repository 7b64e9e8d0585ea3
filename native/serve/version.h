// A model as it was when it was loaded: its instances, and the rules that fit a request and a sequence's state to them.
#pragma once

#include "native/load/model.h"
#include "native/serve/protocol.h"

namespace sylvite::serve {

/// An output that a sequence keeps, as an input of its next request.
struct Feedback {
  std::string output;
  std::string input;
};

/// What a sequence keeps between requests. It is empty before the first.
struct State {
  std::vector<Tensor> fed;  ///< For each feedback.
  NamedTensors parameters;
};

/// A call's arguments and results, in the manifest's order.
struct Call {
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
  /// Before the call, and then after it. If there are none, a sequence starts from those of the compiled model.
  NamedTensors parameters;
};

class Version {
 public:
  /// Takes those of `feedbacks` whose names the model has. The folder is not needed afterwards.
  Version(const Path& folder, const std::vector<Feedback>& feedbacks, const Options& options);

  [[nodiscard]] const Manifest& manifest() const { return instances_[0]->manifest(); }
  /// Each worker has its own, and all share the weights.
  [[nodiscard]] Model& instance(size_t worker) const { return *instances_[worker]; }
  [[nodiscard]] bool has(const Feedback& feedback) const;
  [[nodiscard]] bool can_batch() const { return manifest().samples.is_proved() && manifest().parameters.empty(); }
  [[nodiscard]] bool keeps_state() const { return has_parameters_ || !links_.empty(); }

  /// The signature that clients see, without what is fed back.
  [[nodiscard]] std::vector<Port> inputs() const;
  [[nodiscard]] std::vector<Port> outputs() const;

  /// Checks the request against the signature, and lists the outputs in it if it has left that to the server.
  [[nodiscard]] Call prepare(InferRequest& request, const State& state) const;
  /// For a call that is not joined with others.
  void run(size_t worker, Call& call) const;
  [[nodiscard]] State state_after(const Call& call) const;
  [[nodiscard]] std::vector<Tensor> outputs_for(const InferRequest& request, const Call& call) const;

 private:
  /// A feedback, by positions in the manifest.
  struct Link {
    size_t output;
    size_t input;
  };

  void link(const Feedback& feedback);
  [[nodiscard]] Tensor zeros_for(const Link& link, const std::vector<Tensor>& inputs) const;
  void choose_outputs(InferRequest& request) const;

  std::vector<std::unique_ptr<Model>> instances_;
  std::vector<Link> links_;
  bool has_parameters_ = false;
};

}  // namespace sylvite::serve
