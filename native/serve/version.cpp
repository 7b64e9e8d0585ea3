#include "native/serve/version.h"

#include <algorithm>

#include "engine/ops/random.h"

namespace sylvite::serve {
namespace {

/// The number of ports if there is none with that name.
size_t position_of(const std::vector<Port>& ports, const std::string& name) {
  return std::ranges::find(ports, name, &Port::name) - ports.begin();
}

size_t checked_position(const std::vector<Port>& ports, const std::string& name, std::string_view role) {
  const size_t position = position_of(ports, name);
  if (position < ports.size()) return position;
  fail("the model has no {0} {1}; its {0}s are [{2}]", role, excerpt(name),
       joined(ports, [](const Port& port) { return quote(port.name); }));
}

/// Adds the sizes that the tensor gives to symbols. The model would refuse a wrong tensor too, but only after the
/// queue.
void check_input(const Port& port, const Tensor& tensor, Bindings& sizes) {
  if (tensor.element() != port.type.element) {
    fail("input {} is {}; the model needs {}", quote(port.name), datatype_of(tensor.element()),
         datatype_of(port.type.element));
  }
  const Shape& needed = port.type.shape;
  const Shape given = tensor.type().shape;
  bind_symbols(needed, given, sizes);
  const auto fits = [&](const Dim& size, const Dim& actual) {
    return (size.is_constant() ? size : sizes.at(*size.name())) == actual;
  };
  if (std::ranges::equal(needed, given, fits)) return;
  std::string where;
  for (const std::string& symbol : symbols_of(needed.size() == given.size() ? needed : Shape{}))
    where += formatted("{} {} = {}", where.empty() ? ", where" : ",", symbol, sizes.at(symbol));
  fail("input {} has shape {}; the model needs {}{}", quote(port.name), bracketed(given), bracketed(needed), where);
}

bool may_match(const Type& a, const Type& b) {
  return a.element == b.element && std::ranges::equal(a.shape, b.shape, [](const Dim& x, const Dim& y) {
           return !x.is_constant() || !y.is_constant() || x == y;
         });
}

template <typename Links, typename Position>
std::vector<Port> without(const std::vector<Port>& ports, const Links& links, Position position) {
  std::vector<Port> rest;
  for (size_t i = 0; i < ports.size(); ++i) {
    if (std::ranges::count(links, i, position) == 0) rest.push_back(ports[i]);
  }
  return rest;
}

}  // namespace

Version::Version(const Path& folder, const std::vector<Feedback>& feedbacks, const Options& options) {
  for (int i = 0; i < options.workers; ++i) instances_.push_back(load(folder, options.threads));
  // The count of random draws is no client's own.
  has_parameters_ =
      std::ranges::any_of(manifest().parameters, [](const Port& port) { return port.name != draws_parameter; });
  for (const Feedback& feedback : feedbacks) {
    if (has(feedback)) link(feedback);
  }
}

bool Version::has(const Feedback& feedback) const {
  return position_of(manifest().outputs, feedback.output) < manifest().outputs.size() &&
         position_of(manifest().inputs, feedback.input) < manifest().inputs.size();
}

void Version::link(const Feedback& feedback) {
  const Link link{position_of(manifest().outputs, feedback.output), position_of(manifest().inputs, feedback.input)};
  const Type& from = manifest().outputs[link.output].type;
  const Type& to = manifest().inputs[link.input].type;
  if (!may_match(from, to)) {
    fail("--state cannot feed output {}, which is {}, to input {}, which is {}", quote(feedback.output), from,
         quote(feedback.input), to);
  }
  if (std::ranges::count(links_, link.input, &Link::input) > 0)
    fail("--state feeds input {} twice", quote(feedback.input));
  links_.push_back(link);
}

std::vector<Port> Version::inputs() const { return without(manifest().inputs, links_, &Link::input); }
std::vector<Port> Version::outputs() const { return without(manifest().outputs, links_, &Link::output); }

/// A size that the other inputs leave open is the output's, if they settle that, as with a batch that has two names.
/// Otherwise it is 0, as with a cache that grows.
Tensor Version::zeros_for(const Link& link, const std::vector<Tensor>& inputs) const {
  Bindings sizes;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].is_defined()) bind_symbols(manifest().inputs[i].type.shape, inputs[i].type().shape, sizes);
  }
  const Type& type = manifest().inputs[link.input].type;
  Ints shape;
  for (const Dim& own : substitute(type.shape, sizes)) {
    const Dim size =
        own.is_constant() ? own : substitute(manifest().outputs[link.output].type.shape[shape.size()], sizes);
    shape.push_back(size.is_constant() ? size.value() : 0);
  }
  return {type.element, shape};
}

void Version::choose_outputs(InferRequest& request) const {
  const std::vector<Port>& ports = manifest().outputs;
  std::vector<bool> is_chosen(ports.size());
  for (const InferRequest::Output& output : request.outputs) {
    const size_t position = checked_position(ports, output.name, "output");
    if (is_chosen[position]) fail("output {} is asked for twice", quote(output.name));
    is_chosen[position] = true;
  }
  if (!request.outputs.empty()) return;
  for (size_t i = 0; i < ports.size(); ++i) {
    const bool is_kept = !request.sequence.empty() && std::ranges::count(links_, i, &Link::output) > 0;
    if (!is_kept) request.outputs.push_back({ports[i].name, request.prefers_binary});
  }
}

Call Version::prepare(InferRequest& request, const State& state) const {
  const std::vector<Port>& ports = manifest().inputs;
  const bool is_in_sequence = !request.sequence.empty();
  if (has_parameters_ && !is_in_sequence)
    fail("the model keeps state, so a request needs the parameter sequence_id, and the first also sequence_start");
  Call call{.inputs = std::vector<Tensor>(ports.size()), .parameters = state.parameters};
  for (const auto& [name, tensor] : request.inputs) {
    const size_t position = checked_position(ports, name, "input");
    // Triton has no scalars, so its clients send them with one axis.
    const bool is_scalar = ports[position].type.shape.empty() && tensor.shape() == Ints{1};
    call.inputs[position] = is_scalar ? tensor.reshaped({}) : tensor;
  }
  Bindings sizes;
  for (size_t i = 0; i < ports.size(); ++i) {
    const bool is_fed = std::ranges::count(links_, i, &Link::input) > 0;
    if (call.inputs[i].is_defined()) {
      if (is_fed && is_in_sequence && !request.starts)
        fail("the server keeps input {}, so only a sequence's first request may give it", quote(ports[i].name));
      check_input(ports[i], call.inputs[i], sizes);
    } else if (!is_fed || !is_in_sequence) {
      fail("input {} is missing{}", quote(ports[i].name), is_fed ? "; give it, or the parameter sequence_id" : "");
    }
  }
  for (size_t i = 0; i < links_.size(); ++i) {
    Tensor& input = call.inputs[links_[i].input];
    if (input.is_defined()) continue;
    input = state.fed.empty() ? zeros_for(links_[i], call.inputs) : state.fed[i];
  }
  choose_outputs(request);
  return call;
}

void Version::run(size_t worker, Call& call) const {
  Model& model = instance(worker);
  if (has_parameters_) call.parameters.empty() ? model.reset_state() : model.set_state(call.parameters);
  call.outputs = model.run_in_order(call.inputs);
  if (has_parameters_) call.parameters = model.get_state();
}

State Version::state_after(const Call& call) const {
  State state{.parameters = call.parameters};
  for (const Link& link : links_) state.fed.push_back(call.outputs[link.output]);
  return state;
}

std::vector<Tensor> Version::outputs_for(const InferRequest& request, const Call& call) const {
  std::vector<Tensor> tensors;
  for (const auto& output : request.outputs)
    tensors.push_back(call.outputs[position_of(manifest().outputs, output.name)]);
  return tensors;
}

}  // namespace sylvite::serve
