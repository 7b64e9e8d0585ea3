// A web model, in a Node process that runs web/runner.mjs.
#include <nlohmann/json.hpp>
#include <reproc++/reproc.hpp>

#include "engine/ir/format.h"
#include "native/load/model.h"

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
  NodeModel(const Path& folder, Manifest described, int threads) : Model(std::move(described)) {
    reproc::options options;
    options.stop.first = {reproc::stop::kill, reproc::infinite};
    const std::vector<std::string> arguments{"node", installation() / "share" / "runner.mjs", folder,
                                             std::to_string(threads)};
    if (const std::error_code error = node_.start(arguments, options)) {
      fail("a web model runs in Node, and `node` did not start ({}); install Node 18 or later", error.message());
    }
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
  template <typename Byte, typename Move>
  static void move_all(std::span<Byte> bytes, Move move) {
    while (!bytes.empty()) {
      const auto [count, error] = move(bytes);
      if (error == std::errc::interrupted) continue;
      if (error) fail("Node stopped unexpectedly: {}", error.message());
      bytes = bytes.subspan(count);
    }
  }

  void send(std::span<const std::byte> bytes) {
    move_all(bytes, [&](auto rest) { return node_.write(reinterpret_cast<const uint8_t*>(rest.data()), rest.size()); });
  }

  void receive(std::span<std::byte> bytes) {
    move_all(bytes, [&](auto rest) {
      return node_.read(reproc::stream::out, reinterpret_cast<uint8_t*>(rest.data()), rest.size());
    });
  }

  json receive_message() {
    uint32_t length = 0;
    receive(std::as_writable_bytes(std::span(&length, 1)));
    std::string text(length, '\0');
    receive(std::as_writable_bytes(std::span(text)));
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
    const auto length = static_cast<uint32_t>(request.size());
    send(std::as_bytes(std::span(&length, 1)));
    send(std::as_bytes(std::span(request)));
    for (const Tensor& input : inputs) send(input.bytes());

    const json reply = receive_message();
    NamedTensors named;
    for (const json& header : reply.at("tensors")) {
      const Tensor& tensor =
          named[header.at("name")] = {element_named(header.at("type").get<std::string>()).value(), header.at("dims")};
      receive(tensor.bytes());
    }
    return named;
  }

  reproc::process node_;
};

}  // namespace

std::unique_ptr<Model> load_in_node(const Path& folder, Manifest manifest, int threads) {
  return std::make_unique<NodeModel>(folder, std::move(manifest), threads);
}

}  // namespace sylvite
