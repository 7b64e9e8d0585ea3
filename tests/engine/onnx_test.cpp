// The importer on models built field by field. tests/python checks each operator against ONNX's own cases.
#include <protozero/pbf_writer.hpp>

#include "engine/onnx/import.h"
#include "tests/support/graphs.h"

namespace sylvite {
namespace {

using namespace testing;

std::string field(uint32_t number, const std::string& bytes) {
  std::string message;
  protozero::pbf_writer(message).add_bytes(number, bytes);
  return message;
}

std::string field(uint32_t number, int64_t value) {
  std::string message;
  protozero::pbf_writer(message).add_int64(number, value);
  return message;
}

std::string node(const std::string& op, const std::vector<std::string>& inputs, const std::string& output,
                 std::string rest = "") {
  for (const std::string& input : inputs) rest += field(1, input);
  return field(1, rest + field(2, output) + field(4, op));
}

/// From "x", float32[batch, 2], to "y".
std::string model(const std::string& nodes, int64_t opset = 17) {
  const std::string shape = field(1, field(2, "batch")) + field(1, field(1, 2));
  const std::string input = field(11, field(1, "x") + field(2, field(1, field(1, 1) + field(2, shape))));
  return field(1, 8) + field(7, nodes + input + field(12, field(1, "y"))) + field(8, field(2, opset));
}

std::string external_weights() {
  const auto entry = [](const char* key, const char* value) { return field(13, field(1, key) + field(2, value)); };
  return field(
      5, field(1, 2) + field(2, 1) + field(8, "w") + entry("location", "w.bin") + entry("offset", "3") + field(14, 1));
}

TEST(Onnx, ImportsWithExternalData) {
  const auto read = [](const std::string& location, int64_t offset, std::span<std::byte> bytes) {
    EXPECT_EQ(location + std::to_string(offset), "w.bin3");
    std::ranges::copy(Tensor::of<float>({2}, {10, 20}).bytes(), bytes.begin());
  };
  const auto graph = onnx::import_model(model(external_weights() + node("Add", {"x", "w"}, "y")), {}, read);
  EXPECT_EQ(format_as(graph->body.results[0].type()), "float32[batch, 2]");
  EXPECT_TRUE(agree(evaluate(*graph, {{"x", Tensor::of<float>({1, 2}, {1, 2})}}),
                    {{"y", Tensor::of<float>({1, 2}, {11, 22})}}));
}

TEST(Onnx, FixesSizes) {
  const std::string bytes = model(node("Relu", {"x"}, "y"));
  EXPECT_EQ(format_as(onnx::import_model(bytes, {.dims = {{"batch", 5}}})->body.results[0].type()), "float32[5, 2]");
  EXPECT_ERROR(onnx::import_model(bytes, {.shapes = {{"x", {5, 3}}}}), "the model needs [batch, 2]");
  EXPECT_ERROR(onnx::import_model(bytes, {.dims = {{"Batch", 5}}}), "no size \"Batch\"; it has \"batch\"");
}

TEST(Onnx, ListsAllMissingOperatorsAtOnce) {
  EXPECT_ERROR(onnx::import_model(model(node("Foo", {"x"}, "a") + node("Foo", {"a"}, "b") +
                                        node("Relu", {"b"}, "y", field(7, "acme")))),
               "uses 2 operators that Sylvite lacks: Foo (2 nodes, first \"a\"), acme.Relu (1 node, \"y\")");
}

TEST(Onnx, RefusesAnAttributeByName) {
  EXPECT_ERROR(onnx::import_model(model(node("Relu", {"x"}, "y", field(5, field(1, "leak") + field(3, 1))))),
               "Relu \"y\": Sylvite lacks the attribute \"leak\"");
}

TEST(Onnx, RefusesAnOldOpset) { EXPECT_ERROR(onnx::import_model(model(node("Relu", {"x"}, "y"), 6)), "has opset 6"); }

TEST(Onnx, SaysThatEveryPrefixIsTruncated) {
  const std::string bytes = model(node("Relu", {"x"}, "y"));
  for (size_t length = 2; length < bytes.size(); ++length)
    EXPECT_ERROR(onnx::import_model(bytes.substr(0, length)), "truncated");
}

TEST(Onnx, DamagedBytesGiveAGraphOrAnError) {
  const std::string bytes =
      model(external_weights() + node("Concat", {"x", "x"}, "y", field(5, field(1, "axis") + field(3, 1))));
  int refused = 0;
  for (unsigned seed = 0; seed < 3000; ++seed) {
    std::mt19937 random(seed);
    std::string damaged = bytes;
    const size_t position = random() % damaged.size();
    damaged[position] = static_cast<char>(random());
    const auto ignore = [](const std::string&, int64_t, std::span<std::byte>) {};
    refused += error_from([&] { onnx::import_model(damaged, {}, ignore); }) != "(no error)" ? 1 : 0;
  }
  EXPECT_GT(refused, 1500);
}

}  // namespace
}  // namespace sylvite
