// The bodies of the Open Inference Protocol, with Triton's extensions for binary tensors and for sequences.
#pragma once

#include "engine/plan/plan.h"
#include "native/serve/http.h"

namespace sylvite::serve {

/// A model has one version at a time, which clients may also ask for by this name.
inline constexpr const char* only_version = "1";

struct InferRequest {
  struct Output {
    std::string name;
    bool is_binary = false;
  };

  std::optional<std::string> id;
  NamedTensors inputs;
  std::vector<Output> outputs;  ///< Empty asks for all.
  bool prefers_binary = false;
  std::optional<double> timeout;  ///< In seconds.

  std::string sequence;  ///< Its id as JSON, so that 7 is not "7"; or empty.
  bool starts = false;
  bool ends = false;
};

/// `json_length` is the value of `json_length_header`, or empty. The result holds nothing of the body.
InferRequest decode_request(std::string_view body, std::string_view json_length);

/// There is a tensor for each of the request's outputs.
HttpResponse encode_response(const std::string& model, const InferRequest& request, const std::vector<Tensor>& tensors);
HttpResponse encode_refusal(const Refusal& refusal);
HttpResponse encode_metadata(const std::string& model, const std::vector<Port>& inputs,
                             const std::vector<Port>& outputs);

/// Such as "FP32".
std::string datatype_of(Element element);

}  // namespace sylvite::serve
