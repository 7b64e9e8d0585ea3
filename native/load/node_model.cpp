// A web model, in a Node process that runs web/runner.mjs.
#include <nlohmann/json.hpp>

#include "engine/ir/format.h"
#include "native/load/model.h"
#include "native/system/peer.h"

namespace sylvite {
namespace {

using nlohmann::json;

std::string array_class(Element element) {
  const char kind = is_half(element) ? 'u' : traits(element).kind;
  const char* const prefix = kind == 'f' ? "Float" : kind == 'i' ? "Int" : "Uint";
  return formatted("{}{}{}Array", kind != 'f' && byte_size(element) == 8 ? "Big" : "", prefix, 8 * byte_size(element));
}

class NodeModel : public Model {
 public:
  NodeModel(const Path& folder, Manifest described, int threads)
      : Model(std::move(described)),
        node_({"node", installation() / "share" / "runner.mjs", folder, std::to_string(threads)},
              "install Node 18 or later") {
    receive_message();
  }

 protected:
  std::vector<Tensor> call(const std::vector<Tensor>& inputs) override {
    const NamedTensors named = exchange("run", manifest().inputs, inputs);
    std::vector<Tensor> outputs;
    for (const Port& output : manifest().outputs) outputs.push_back(named.at(output.name));
    return outputs;
  }

  double time_calls(const std::vector<Tensor>& inputs, double seconds) override {
    return exchange("time", manifest().inputs, inputs, seconds).at("milliseconds").at(0).as_real();
  }

  Tensor read_parameter(size_t index) override { return exchange("getState").at(manifest().parameters[index].name); }
  void write_parameter(size_t index, const Tensor& value) override {
    exchange("setState", {manifest().parameters[index]}, {value});
  }
  void reset_parameters() override { exchange("resetState"); }

 private:
  json receive_message() {
    std::string text(node_.receive_number<uint32_t>(), '\0');
    node_.receive(std::as_writable_bytes(std::span(text)));
    json message = json::parse(text);
    if (message.contains("error")) throw Error(message["error"].get<std::string>());
    return message;
  }

  NamedTensors exchange(const std::string& action, const std::vector<Port>& ports = {},
                        const std::vector<Tensor>& inputs = {}, double seconds = 0) {
    json headers = json::array();
    for (const Tensor& input : inputs) {
      headers.push_back({{"name", ports[headers.size()].name},
                         {"type", format_as(input.element())},
                         {"array", array_class(input.element())},
                         {"dims", input.shape()},
                         {"bytes", input.bytes().size()}});
    }
    const std::string request = json{{"action", action}, {"tensors", headers}, {"seconds", seconds}}.dump();
    node_.send_number(static_cast<uint32_t>(request.size()));
    node_.send(std::as_bytes(std::span(request)));
    for (const Tensor& input : inputs) node_.send(input.bytes());

    const json reply = receive_message();
    NamedTensors named;
    for (const json& header : reply.at("tensors")) {
      const Tensor& tensor =
          named[header.at("name")] = {element_named(header.at("type").get<std::string>()).value(), header.at("dims")};
      node_.receive(tensor.bytes());
    }
    return named;
  }

  Peer node_;
};

}  // namespace

std::unique_ptr<Model> load_in_node(const Path& folder, Manifest manifest, int threads) {
  return std::make_unique<NodeModel>(folder, std::move(manifest), threads);
}

}  // namespace sylvite
