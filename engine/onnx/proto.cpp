#include "engine/onnx/proto.h"

// A field's number comes from the file, so a build with assertions must not stop at a bad one.
#define protozero_assert(condition)

#include <algorithm>
#include <protozero/pbf_reader.hpp>

#include "engine/ir/format.h"
#include "engine/ir/text.h"
#include "engine/ops/blocks.h"
#include "engine/ops/shape.h"

namespace sylvite::onnx {
namespace {

using protozero::pbf_reader;
using Wire = protozero::pbf_wire_type;

constexpr size_t most_records = 2'000'000;

/// One field of a message. protozero trusts its caller about wire types, so they are checked here.
class Field {
 public:
  explicit Field(pbf_reader& reader) : reader_(reader) {}

  [[nodiscard]] uint32_t number() const { return reader_.tag(); }
  void skip() { reader_.skip(); }
  int64_t integer() { return as(Wire::varint).get_int64(); }
  std::string text() { return std::string(bytes()); }
  std::string_view bytes() {
    const protozero::data_view view = as(Wire::length_delimited).get_view();
    return {view.data(), view.size()};
  }

  /// A repeated field may come packed or one number at a time.
  void append_integers(Ints& list) {
    if (reader_.wire_type() != Wire::length_delimited) return list.push_back(integer());
    for (const int64_t value : reader_.get_packed_int64()) list.push_back(value);
  }

  template <typename Real>
  void append_reals(std::vector<double>& list) {
    if (reader_.wire_type() != Wire::length_delimited) {
      return list.push_back(sizeof(Real) == 4 ? as(Wire::fixed32).get_float() : as(Wire::fixed64).get_double());
    }
    for (std::string_view packed = bytes(); packed.size() >= sizeof(Real); packed.remove_prefix(sizeof(Real))) {
      Real value = 0;
      packed.copy(reinterpret_cast<char*>(&value), sizeof value);
      list.push_back(value);
    }
  }

 private:
  pbf_reader& as(Wire wire) {
    if (reader_.wire_type() != wire) throw protozero::unknown_pbf_wire_type_exception{};
    return reader_;
  }

  pbf_reader& reader_;
};

template <typename Visit>
void for_each_field(std::string_view message, Visit visit) {
  pbf_reader reader(message.data(), message.size());
  while (reader.next()) visit(Field(reader));
}

/// The last message in field `number`, if there is one.
std::optional<std::string_view> submessage(std::optional<std::string_view> message, uint32_t number) {
  std::optional<std::string_view> found;
  for_each_field(message.value_or(""), [&](Field field) {
    if (field.number() != number) return field.skip();
    found = field.bytes();
  });
  return found;
}

int64_t integer_field(std::string_view message, uint32_t number, int64_t absent) {
  for_each_field(message, [&](Field field) {
    if (field.number() != number) return field.skip();
    absent = field.integer();
  });
  return absent;
}

std::string text_field(std::string_view message, uint32_t number) {
  return std::string(submessage(message, number).value_or(""));
}

std::optional<Element> known_element(int64_t data_type) {
  return find_element([&](const ElementTraits& row) { return static_cast<int64_t>(row.element) == data_type; });
}

/// The several ways in which a TensorProto can hold its elements.
struct TensorData {
  Ints shape;
  std::optional<std::string_view> raw;
  Ints integers;
  std::vector<double> reals;
  std::map<std::string, std::string> external;
  bool is_external = false;

  Tensor load(Element element, const ReadExternal& read_external) {
    const int64_t size = checked_size(element, shape);
    if (is_external) return load_external(element, size * byte_size(element), read_external);
    if (raw) return Tensor::copy_of(element, shape, std::as_bytes(std::span(*raw)));
    // The integers hold floats of 16 bits as their bits.
    const bool has_reals = is_float(element) && !is_half(element);
    const Element stored = is_half(element) ? Element::uint16 : element;
    if (const auto given = has_reals ? std::ssize(reals) : std::ssize(integers); given != size) {
      fail("the shape {} has {} elements, but {} were given", bracketed(shape), size, given);
    }
    Tensor tensor(element, shape);
    for (int64_t i = 0; i < size; ++i) {
      tensor.set(i, has_reals ? Scalar::real(element, reals[i]) : Scalar::integer(stored, integers[i]));
    }
    return tensor;
  }

  Tensor load_external(Element element, int64_t bytes, const ReadExternal& read_external) {
    const auto number = [&](const char* key, int64_t absent) {
      return external.contains(key) ? parse_scalar(Element::int64, external[key]).as_integer() : absent;
    };
    if (!read_external) fail("its data is in the file {}, which was not given", quote(external["location"]));
    if (number("length", bytes) != bytes || number("offset", 0) < 0) {
      fail("it needs {} bytes, but its place in {} does not say so", bytes, quote(external["location"]));
    }
    Tensor tensor(element, shape);
    read_external(external["location"], number("offset", 0), tensor.bytes());
    return tensor;
  }
};

struct Decoder {
  const ReadExternal& read_external;
  size_t& record_count;

  /// A record of two bytes in the file takes hundreds in memory.
  void count_record() const {
    if (++record_count > most_records)
      fail<Unsupported>("it has more than {} nodes, attributes, tensors and names", most_records);
  }

  [[nodiscard]] TensorProto tensor(std::string_view message) const {
    count_record();
    TensorProto proto;
    TensorData data;
    for_each_field(message, [&](Field field) {
      switch (field.number()) {
        case 1: field.append_integers(data.shape); break;
        case 2: proto.data_type = field.integer(); break;
        case 4: field.append_reals<float>(data.reals); break;
        case 5:
        case 7:
        case 11: field.append_integers(data.integers); break;
        case 8: proto.name = field.text(); break;
        case 9: data.raw = field.bytes(); break;
        case 10: field.append_reals<double>(data.reals); break;
        case 13: {
          const std::string_view entry = field.bytes();
          data.external[text_field(entry, 1)] = text_field(entry, 2);
          break;
        }
        case 14: data.is_external = field.integer() == 1; break;
        default: field.skip();
      }
    });
    try {
      if (const auto element = known_element(proto.data_type)) proto.tensor = data.load(*element, read_external);
      if (const auto narrow = narrow_type(proto.data_type)) {
        proto.shape = data.shape;
        data.shape = {ceil_divide(checked_size(Element::uint8, proto.shape) * narrow->bits, 8).value()};
        proto.tensor = data.load(Element::uint8, read_external);
      }
    } catch (const Error& error) {
      fail("tensor {}: {}", quote(proto.name), error.what());
    }
    return proto;
  }

  [[nodiscard]] ValueInfoProto value_info(std::string_view message) const {
    count_record();
    // An optional input is taken as one that is present.
    const auto type = submessage(message, 2);
    const auto optional = submessage(type, 9);
    const auto tensor_type = submessage(optional ? submessage(optional, 1) : type, 1);
    ValueInfoProto info{text_field(message, 1), integer_field(tensor_type.value_or(""), 1, 0), std::nullopt};
    if (const auto shape = submessage(tensor_type, 2)) {
      auto& sizes = info.shape.emplace();
      for_each_field(*shape, [&](Field field) {
        if (field.number() != 1) return field.skip();
        const std::string_view size = field.bytes();
        // Some exporters write -1 for an unknown size.
        const int64_t number = integer_field(size, 1, -1);
        sizes.push_back({number >= 0 ? std::optional(number) : std::nullopt, text_field(size, 2)});
      });
    }
    return info;
  }

  [[nodiscard]] AttributeProto attribute(std::string_view message, int depth) const {
    count_record();
    AttributeProto proto;
    int64_t kind = 0;
    for_each_field(message, [&](Field field) {
      switch (field.number()) {
        case 1: proto.name = field.text(); break;
        case 2:
        case 7: field.append_reals<float>(proto.reals); break;
        case 3:
        case 8: field.append_integers(proto.integers); break;
        case 4:
        case 9: proto.strings.push_back(field.text()); break;
        case 5: proto.tensor = tensor(field.bytes()); break;
        case 6: proto.graph = graph(field.bytes(), depth + 1); break;
        case 20: kind = field.integer(); break;
        case 21: proto.reference = field.text(); break;
        default: field.skip();
      }
    });
    // A proto3 writer leaves out a float, an integer or a string that is zero.
    if (kind == 1) proto.reals.resize(1);
    if (kind == 2) proto.integers.resize(1);
    if (kind == 3) proto.strings.resize(1);
    return proto;
  }

  [[nodiscard]] NodeProto node(std::string_view message, int depth) const {
    count_record();
    NodeProto proto;
    for_each_field(message, [&](Field field) {
      switch (field.number()) {
        case 1: proto.inputs.push_back(field.text()); break;
        case 2: proto.outputs.push_back(field.text()); break;
        case 3: proto.name = field.text(); break;
        case 4: proto.op_type = field.text(); break;
        case 5: proto.attributes.push_back(attribute(field.bytes(), depth)); break;
        case 7: proto.domain = field.text(); break;
        case 8: proto.overload = field.text(); break;
        default: field.skip();
      }
    });
    if (proto.domain == "ai.onnx") proto.domain.clear();
    return proto;
  }

  [[nodiscard]] FunctionProto function(std::string_view message) const {
    count_record();
    FunctionProto proto;
    for_each_field(message, [&](Field field) {
      switch (field.number()) {
        case 1: proto.declaration.op_type = field.text(); break;
        case 4: proto.body.inputs.emplace_back().name = field.text(); break;
        case 5: proto.body.outputs.emplace_back().name = field.text(); break;
        case 7: proto.body.nodes.push_back(node(field.bytes(), 0)); break;
        case 10: proto.declaration.domain = field.text(); break;
        case 11: proto.declaration.attributes.push_back(attribute(field.bytes(), 0)); break;
        case 13: proto.declaration.overload = field.text(); break;
        default: field.skip();
      }
    });
    return proto;
  }

  [[nodiscard]] GraphProto graph(std::string_view message, int depth) const {
    // Composites add a few regions of their own.
    constexpr int deepest = nesting_limit - 10;
    if (depth > deepest) fail("its subgraphs nest more than {} deep", deepest);
    GraphProto proto;
    for_each_field(message, [&](Field field) {
      switch (field.number()) {
        case 1: proto.nodes.push_back(node(field.bytes(), depth)); break;
        case 5: proto.initializers.push_back(tensor(field.bytes())); break;
        case 11: proto.inputs.push_back(value_info(field.bytes())); break;
        case 12: proto.outputs.push_back(value_info(field.bytes())); break;
        case 15: proto.has_sparse_initializer = true; [[fallthrough]];
        default: field.skip();
      }
    });
    return proto;
  }
};

}  // namespace

bool is_lfs_pointer(std::string_view start) {
  return start.substr(0, 64).find("version https://git-lfs") != std::string_view::npos;
}

ModelProto decode_model(std::string_view bytes, const ReadExternal& read_external) {
  if (bytes.empty()) fail("the file is empty");
  if (is_lfs_pointer(bytes)) {
    fail("this is a Git LFS pointer, not the model; run `git lfs pull` to get the file");
  }
  // Every writer starts with the IR version, a small number in field 1.
  const bool starts_like_onnx = bytes.size() >= 2 && bytes[0] == '\x08' && bytes[1] > 0 && bytes[1] < ' ';
  const char* const not_onnx = "this is not an ONNX model";
  const char* const truncated = "the ONNX file is truncated; download or export it again";
  ModelProto model;
  size_t record_count = 0;
  const Decoder decoder{read_external, record_count};
  try {
    const auto graph = submessage(bytes, 7);
    for_each_field(bytes, [&](Field field) {
      if (field.number() == 25) return model.functions.push_back(decoder.function(field.bytes()));
      if (field.number() != 8) return field.skip();
      const std::string_view opset = field.bytes();
      const std::string domain = text_field(opset, 1);
      if (domain.empty() || domain == "ai.onnx") model.opset = integer_field(opset, 2, 0);
      model.has_other_opset |= !domain.empty();
    });
    if (!graph) throw Error(starts_like_onnx ? truncated : not_onnx);
    model.graph = decoder.graph(*graph, 0);
  } catch (const protozero::end_of_buffer_exception&) {
    throw Error(starts_like_onnx ? truncated : not_onnx);
  } catch (const protozero::exception&) {
    throw Error(starts_like_onnx ? "the ONNX file is damaged; download or export it again" : not_onnx);
  }
  return model;
}

Tensor decode_tensor(std::string_view bytes) {
  size_t record_count = 0;
  const ReadExternal no_files;
  try {
    const TensorProto proto = Decoder{no_files, record_count}.tensor(bytes);
    element_of_type(proto.data_type, "it");
    return proto.tensor;
  } catch (const protozero::exception&) {
    fail("this is not an ONNX tensor");
  }
}

Element element_of_type(int64_t data_type, std::string_view role) {
  if (const auto element = known_element(data_type)) return *element;
  static const std::map<int64_t, const char*> names{{0, "something other than a tensor"},
                                                    {8, "string"},
                                                    {14, "complex64"},
                                                    {15, "complex128"},

                                                    {17, "float8"},
                                                    {18, "float8"},
                                                    {19, "float8"},
                                                    {20, "float8"},
                                                    {21, "uint4"},
                                                    {22, "int4"}};
  const auto found = names.find(data_type);
  fail<Unsupported>("{} is {}, which Sylvite lacks", role,
                    found != names.end() ? found->second : formatted("of ONNX data type {}", data_type));
}

std::optional<NarrowType> narrow_type(int64_t data_type) {
  static const std::map<int64_t, NarrowType> types{
      {21, {4, false}}, {22, {4, true}}, {25, {2, false}}, {26, {2, true}}};
  return types.contains(data_type) ? std::optional(types.at(data_type)) : std::nullopt;
}

Datum constant_from(Graph& graph, const TensorProto& proto) {
  const std::optional<NarrowType> type = narrow_type(proto.data_type);
  if (!type) {
    element_of_type(proto.data_type, "tensor " + quote(proto.name));
    return constant(graph, proto.tensor);
  }
  const Shape shape(proto.shape.begin(), proto.shape.end());
  const Value all = unpack_bits(constant(graph, proto.tensor), type->bits, type->is_signed);
  Datum datum = reshape(narrow(all, 0, 0, product(shape)), shape);
  datum.bits = type->bits;
  return datum;
}

}  // namespace sylvite::onnx
