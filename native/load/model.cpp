#include "native/load/model.h"

#include <algorithm>
#include <chrono>

#include "engine/eval/evaluate.h"
#include "engine/ir/format.h"
#include "engine/passes/specialize.h"
#include "native/system/peer.h"

namespace sylvite {
namespace {

class ReferenceModel : public Model {
 public:
  explicit ReferenceModel(const Graph& graph)
      : Model(manifest_of(graph)), graph_(specialize(graph)), evaluator_(*graph_) {}

 protected:
  Tensor read_parameter(size_t index) override { return evaluator_.state.at(graph_->parameters[index].name).copy(); }
  void write_parameter(size_t index, const Tensor& value) override {
    evaluator_.state.at(graph_->parameters[index].name) = value.copy();
  }
  void reset_parameters() override { evaluator_.reset(); }

  std::vector<Tensor> call(const std::vector<Tensor>& inputs) override {
    NamedTensors named;
    for (size_t i = 0; i < inputs.size(); ++i) named[graph_->input_names[i]] = inputs[i];
    return in_order(graph_->output_names, evaluator_.run(named));
  }

 private:
  std::unique_ptr<Graph> graph_;
  Evaluator evaluator_;
};

}  // namespace

Model::Model(Manifest manifest) : manifest_(std::move(manifest)) {}

NamedTensors Model::run(const NamedTensors& inputs) {
  const std::vector<Tensor> results = run_in_order(in_order(input_names_, inputs));
  NamedTensors outputs;
  for (size_t i = 0; i < results.size(); ++i) outputs[manifest_.outputs[i].name] = results[i];
  return outputs;
}

std::vector<Tensor> Model::run_in_order(const std::vector<Tensor>& inputs) {
  if (inputs.size() != manifest_.inputs.size())
    fail("the model needs {}, not {}", counted(manifest_.inputs.size(), "input"), inputs.size());
  const std::scoped_lock lock(mutex_);
  return call(inputs);
}

NamedTensors Model::get_state() {
  const std::scoped_lock lock(mutex_);
  NamedTensors state;
  for (size_t i = 0; i < manifest_.parameters.size(); ++i) state[manifest_.parameters[i].name] = read_parameter(i);
  return state;
}

void Model::set_state(const NamedTensors& state) {
  const std::vector<Port>& parameters = manifest_.parameters;
  std::map<size_t, Tensor> checked;
  for (const auto& [name, value] : state) {
    const auto found = std::ranges::find(parameters, name, &Port::name);
    if (found == parameters.end()) {
      fail("the model has no parameter {}; its state is [{}]", quote(name),
           joined(parameters, [](const Port& port) { return quote(port.name); }));
    }
    if (value.type() != found->type)
      fail("parameter {} is {}; the model needs {}", quote(name), value.type(), found->type);
    checked[found - parameters.begin()] = value;
  }
  const std::scoped_lock lock(mutex_);
  for (const auto& [index, value] : checked) write_parameter(index, value);
}

void Model::reset_state() {
  const std::scoped_lock lock(mutex_);
  reset_parameters();
}

double Model::time(const NamedTensors& inputs, double seconds) {
  const std::scoped_lock lock(mutex_);
  return time_calls(in_order(input_names_, inputs), seconds);
}

double Model::time_calls(const std::vector<Tensor>& inputs, double seconds) {
  using Clock = std::chrono::steady_clock;
  const auto measure = [&] {
    const Clock::time_point start = Clock::now();
    for (double calls = 1;; ++calls) {
      call(inputs);
      const std::chrono::duration<double> spent = Clock::now() - start;
      if (spent.count() >= seconds) return 1000 * spent.count() / calls;
    }
  };
  measure();
  return measure();
}

std::unique_ptr<Model> load(const Path& folder, int threads) {
  Manifest manifest = read_manifest(folder);
  const TargetTraits& target = target_named(manifest.target);
  for (const std::string& name : files_of(manifest)) {
    const bool is_needed = name != header_file && name != "index.d.ts" && (name != emulated_file || !target.is_host());
    if (is_needed && !std::filesystem::exists(folder / name)) fail("{} is missing", (folder / name).string());
  }
  const Path whole = std::filesystem::absolute(folder);
  try {
    if (target.name == "web") return load_in_node(whole, std::move(manifest), threads);
    if (target.is_host()) return load_library(whole, std::move(manifest), threads);
    if (target.name == emscripten_target) fail("it is a library for emcc to link; to run it here, compile it for web");
    if (target.emulated_flags.empty()) fail("it is for x86-64; compile the model again on this machine");
    return load_in_emulator(whole, std::move(manifest));
  } catch (const Unavailable&) {
    throw;
  } catch (const Error& error) {
    fail("cannot load {}: {}", folder.string(), error.what());
  }
}

std::unique_ptr<Model> load_reference(const Graph& graph) { return std::make_unique<ReferenceModel>(graph); }

void copy_folder(const Path& from, const Path& to) {
  const Manifest manifest = read_manifest(from);
  replace_folder(to, manifest.target, [&](const Path& staging) {
    for (const std::string& name : files_of(manifest)) std::filesystem::copy_file(from / name, staging / name);
  });
}

}  // namespace sylvite
