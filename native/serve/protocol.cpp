#include "native/serve/protocol.h"

// Only the tree is used, and the library has compiled its parser for each processor.
#include <simdjson.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace sylvite::serve {
namespace {

using Json = simdjson::dom::element;
using Array = simdjson::dom::array;
using Object = simdjson::dom::object;

// A thread keeps its parser's memory for documents up to this size.
constexpr size_t most_kept_bytes = size_t{256} << 10;
constexpr size_t most_id_bytes = 256;

// JSON has no such numbers. These strings are Protocol Buffers' way, and NumPy and JavaScript both convert them.
constexpr std::array<std::pair<std::string_view, double>, 3> special_numbers{
    {{"NaN", std::numeric_limits<double>::quiet_NaN()}, {"Infinity", infinity}, {"-Infinity", -infinity}}};

std::string shown(Json value) {
  if (value.is_array() || value.is_object()) return value.is_array() ? "a list" : "an object";
  return value.is_string() ? excerpt(value.get_string().value_unsafe()) : simdjson::to_string(value);
}

template <typename T>
constexpr std::string_view kind_name = std::is_same_v<T, bool>       ? "true or false"
                                       : std::is_same_v<T, uint64_t> ? "a whole number, 0 or more"
                                       : std::is_same_v<T, Array>    ? "a list"
                                       : std::is_same_v<T, Object>   ? "an object"
                                                                     : "a string";

template <typename T>
T as(Json value, std::string_view what) {
  T result{};
  if (value.get(result) != simdjson::SUCCESS) fail("{} must be {}, not {}", what, kind_name<T>, shown(value));
  return result;
}

/// Some clients write null for what they leave out.
std::optional<Json> find(std::optional<Object> object, std::string_view key) {
  Json value;
  if (!object || object->at_key(key).get(value) != simdjson::SUCCESS || value.is_null()) return std::nullopt;
  return value;
}

template <typename T>
std::optional<T> optional(std::optional<Object> object, std::string_view key) {
  const std::optional<Json> value = find(object, key);
  return value ? std::optional(as<T>(*value, key)) : std::nullopt;
}

template <typename T>
T required(Object object, std::string_view key) {
  const std::optional<T> value = optional<T>(object, key);
  if (!value) fail("\"{}\" is missing", key);
  return *value;
}

Element element_from(std::string_view datatype) {
  static const std::map<std::string, Element, std::less<>> elements = [] {
    std::map<std::string, Element, std::less<>> table;
    for (const ElementTraits& row : element_table) table[datatype_of(row.element)] = row.element;
    return table;
  }();
  const auto found = elements.find(datatype);
  if (found != elements.end()) return found->second;
  fail("the datatype {} is none of {}", excerpt(datatype), joined(elements, [](const auto& row) { return row.first; }));
}

Ints shape_from(Array sizes) {
  if (sizes.size() > rank_limit) fail("the shape has over {} axes", rank_limit);
  Ints shape;
  shape.reserve(sizes.size());
  for (const Json size : sizes) {
    if (as<uint64_t>(size, "a size") > size_limit) fail("the size {} is over the limit of {}", shown(size), size_limit);
    shape.push_back(size.get_int64().value_unsafe());
  }
  return shape;
}

std::optional<Scalar> real_from(Json value, Element element) {
  if (double number = 0; value.get(number) == simdjson::SUCCESS) {
    const Scalar rounded = Scalar::real(element, number);
    return std::isfinite(rounded.as_real()) ? std::optional(rounded) : std::nullopt;
  }
  for (const auto& [name, number] : special_numbers) {
    if (value.is_string() && value.get_string().value_unsafe() == name) return Scalar::real(element, number);
  }
  return std::nullopt;
}

std::optional<Scalar> integer_from(Json value, Element element) {
  // Doubles hold every integer up to here, so a client that writes 7.0 has lost nothing.
  constexpr double most_exact = 0x1p53;
  int64_t whole = 0;
  if (uint64_t large = 0; element == Element::uint64 && value.get(large) == simdjson::SUCCESS)
    return Scalar::integer(element, static_cast<int64_t>(large));
  if (bool truth = false; element == Element::boolean && value.get(truth) == simdjson::SUCCESS)
    return Scalar::integer(element, truth);
  if (value.get(whole) != simdjson::SUCCESS) {
    double number = 0;
    if (value.get(number) != simdjson::SUCCESS || number != std::trunc(number) || std::abs(number) > most_exact)
      return std::nullopt;
    whole = static_cast<int64_t>(number);
  }
  const Scalar stored = Scalar::integer(element, whole);
  const bool fits = stored.as_integer() == whole && (whole >= 0 || is_signed_integer(element));
  return fits ? std::optional(stored) : std::nullopt;
}

/// The count that simdjson stores stops at 2^24 - 1.
int64_t length_of(Array items) {
  return items.size() < 0xFFFFFF ? std::ssize(items) : std::distance(items.begin(), items.end());
}

/// Calls `visit` with each innermost list. `sizes` are what the lengths must be, from the outside in.
template <typename Visit>
void for_each_row(Array items, std::span<const int64_t> sizes, const Ints& shape, const Visit& visit) {
  if (const int64_t length = length_of(items); length != sizes[0])
    fail("a list in its data has {}, where the shape {} needs {}", counted(length, "item"), bracketed(shape), sizes[0]);
  if (sizes.size() == 1) return visit(items);
  for (const Json item : items) for_each_row(as<Array>(item, "each row of its data"), sizes.subspan(1), shape, visit);
}

/// The short way for most data. Gives false if an item needs the long one.
[[gnu::flatten]] bool read_floats(Array row, float* values) {
  for (const Json item : row) {
    double number = 0;
    if (item.get(number) != simdjson::SUCCESS || std::abs(number) > std::numeric_limits<float>::max()) return false;
    *values++ = static_cast<float>(number);
  }
  return true;
}

/// The data is flat, or nested as the shape says.
Tensor tensor_from(Array data, Element element, const Ints& shape) {
  const bool is_nested = shape.size() > 1 && data.size() > 0 && (*data.begin()).is_array();
  const Ints lengths = is_nested ? shape : Ints{checked_size(element, shape)};
  // A false shape is refused before it has cost any memory.
  for_each_row(data, lengths, shape, [](Array) {});
  const Tensor tensor(element, shape);
  const auto scalar_from = is_float(element) ? real_from : integer_from;
  int64_t index = 0;
  for_each_row(data, lengths, shape, [&](Array row) {
    if (element == Element::float32 && read_floats(row, tensor.values<float>().data() + index)) {
      index += length_of(row);
      return;
    }
    for (const Json item : row) {
      const std::optional<Scalar> scalar = scalar_from(item, element);
      if (!scalar) fail("element {} is {}, which {} cannot hold", index, shown(item), datatype_of(element));
      tensor.set(index++, *scalar);
    }
  });
  return tensor;
}

/// Takes the input's bytes, if it has any, from the front of `binary`.
Tensor input_from(Object input, std::string_view& binary) {
  const Element element = element_from(required<std::string_view>(input, "datatype"));
  const Ints shape = shape_from(required<Array>(input, "shape"));
  const auto size = optional<uint64_t>(optional<Object>(input, "parameters"), "binary_data_size");
  if (!size) return tensor_from(required<Array>(input, "data"), element, shape);
  if (find(input, "data")) fail("it has both data and binary_data_size");
  if (*size > binary.size()) fail("binary_data_size is {}, but the body has {} bytes left", *size, binary.size());
  const Tensor tensor = Tensor::copy_of(element, shape, std::as_bytes(std::span(binary.substr(0, *size))));
  binary.remove_prefix(*size);
  if (element == Element::boolean && std::ranges::any_of(tensor.values<uint8_t>(), [](int byte) { return byte > 1; }))
    fail("a BOOL's byte must be 0 or 1");
  return tensor;
}

void read_inputs(Array inputs, std::string_view binary, InferRequest& request) {
  for (const Json item : inputs) {
    const auto input = as<Object>(item, "an input");
    const auto name = optional<std::string_view>(input, "name");
    if (!name) fail("an input has no name");
    try {
      if (!request.inputs.emplace(*name, input_from(input, binary)).second) fail("it is given twice");
    } catch (const Error& error) {
      fail("input {}: {}", excerpt(*name), error.what());
    }
  }
  if (!binary.empty()) fail("the body ends with {} that no binary_data_size claims", counted(binary.size(), "byte"));
}

void read_outputs(Array outputs, InferRequest& request) {
  for (const Json item : outputs) {
    const auto output = as<Object>(item, "an output");
    const auto parameters = optional<Object>(output, "parameters");
    // Ignoring these would send the client something other than what it asked for.
    for (const char* extension : {"classification", "shared_memory_region"}) {
      if (find(parameters, extension)) fail("the output parameter {} is not supported", extension);
    }
    request.outputs.push_back({std::string(required<std::string_view>(output, "name")),
                               optional<bool>(parameters, "binary_data").value_or(request.prefers_binary)});
  }
}

std::string sequence_from(Json id) {
  if (uint64_t number = 0; id.get(number) == simdjson::SUCCESS) return number == 0 ? "" : std::to_string(number);
  std::string_view text;
  if (id.get(text) != simdjson::SUCCESS) fail("sequence_id must be a string or a uint64, not {}", shown(id));
  if (text.size() > most_id_bytes) fail("sequence_id is over the limit of {} bytes", most_id_bytes);
  return text.empty() ? "" : quote(text);
}

void read_parameters(std::optional<Object> parameters, InferRequest& request) {
  request.prefers_binary = optional<bool>(parameters, "binary_data_output").value_or(false);
  if (const uint64_t microseconds = optional<uint64_t>(parameters, "timeout").value_or(0); microseconds > 0)
    request.timeout = static_cast<double>(microseconds) / 1e6;
  if (const std::optional<Json> id = find(parameters, "sequence_id")) request.sequence = sequence_from(*id);
  request.starts = optional<bool>(parameters, "sequence_start").value_or(false);
  request.ends = optional<bool>(parameters, "sequence_end").value_or(false);
  if ((request.starts || request.ends) && request.sequence.empty())
    fail("sequence_start and sequence_end need a sequence_id other than 0 or \"\"");
}

size_t json_size(std::string_view body, std::string_view stated) {
  size_t size = body.size();
  if (stated.empty()) return size;
  const auto [end, error] = std::from_chars(stated.begin(), stated.end(), size);
  if (error != std::errc() || end != stated.end() || size > body.size())
    fail("{} is {}, but the body has {}", json_length_header, excerpt(stated), counted(body.size(), "byte"));
  return size;
}

// Most clients read a double and round that. Of all floats' shortest texts, only this one's then gives other bits.
constexpr float twice_rounded = 7.038531e-26F;

// A double's text, which is the longest, and a comma.
constexpr size_t most_element_bytes = 25;

char* write_text(char* end, std::string_view text) { return std::ranges::copy(text, end).out; }

/// The shortest text that reads back as the same bits.
template <typename T>
char* write_real(char* end, T number) {
  if (!std::isfinite(number))
    return write_text(end, quote(special_numbers[std::isnan(number) ? 0 : number > 0 ? 1 : 2].first));
  end = std::to_chars(end, end + most_element_bytes - 1, number).ptr;
  // Parsers take "-0" for the integer 0.
  return number == 0 ? write_text(end, ".0") : end;
}

char* write_element(char* end, const Tensor& tensor, int64_t index) {
  const Element element = tensor.element();
  if (element == Element::float32 && std::abs(tensor.values<float>()[index]) != twice_rounded)
    return write_real(end, tensor.values<float>()[index]);
  const Scalar scalar = tensor.at(index);
  if (is_float(element)) return write_real(end, scalar.as_real());
  return write_text(end, element != Element::boolean ? format_as(scalar) : scalar.as_integer() != 0 ? "true" : "false");
}

void append_data(std::string& text, const Tensor& tensor) {
  std::array<char, 8192> buffer;
  for (int64_t i = 0; i < tensor.size();) {
    char* end = buffer.data();
    for (; i < tensor.size() && end <= buffer.end() - most_element_bytes; ++i) {
      if (i > 0) *end++ = ',';
      end = write_element(end, tensor, i);
    }
    text.append(buffer.data(), end - buffer.data());
  }
}

std::string tensor_fields(const std::string& name, Element element, const Ints& shape) {
  return formatted(R"("name":{},"datatype":"{}","shape":[{}])", quote(name), datatype_of(element),
                   joined(shape, [](int64_t size) { return std::to_string(size); }, ","));
}

std::string port_metadata(const Port& port) {
  Ints shape;
  for (const Dim& size : port.type.shape) shape.push_back(size.is_constant() ? size.value() : -1);
  return formatted("{{{}}}", tensor_fields(port.name, port.type.element, shape));
}

}  // namespace

std::string datatype_of(Element element) {
  if (element == Element::boolean) return "BOOL";
  if (element == Element::bfloat16) return "BF16";
  const char* const kind = is_float(element) ? "FP" : is_signed_integer(element) ? "INT" : "UINT";
  return formatted("{}{}", kind, 8 * byte_size(element));
}

InferRequest decode_request(std::string_view body, std::string_view json_length) {
  const std::string_view text = body.substr(0, json_size(body, json_length));
  thread_local simdjson::dom::parser kept;
  simdjson::dom::parser passing;
  simdjson::dom::parser& parser = text.size() <= most_kept_bytes ? kept : passing;
  Json document;
  const simdjson::error_code error = parser.parse(text.data(), text.size()).get(document);
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  if (error != simdjson::SUCCESS) {
    const bool has_special = std::ranges::any_of(
        special_numbers, [&](const auto& special) { return text.find(special.first) != std::string_view::npos; });
    fail("the body is not valid JSON{}: {}", has_special ? R"( (write "NaN" and "Infinity" in quotes))" : "",
         simdjson::error_message(error));
  }
  const auto root = as<Object>(document, "the request");
  InferRequest request;
  request.id = optional<std::string_view>(root, "id");
  read_parameters(optional<Object>(root, "parameters"), request);
  read_inputs(required<Array>(root, "inputs"), body.substr(text.size()), request);
  if (const std::optional<Array> outputs = optional<Array>(root, "outputs")) read_outputs(*outputs, request);
  return request;
}

HttpResponse encode_response(const std::string& model, const InferRequest& request,
                             const std::vector<Tensor>& tensors) {
  HttpResponse response;
  std::string& text = response.body;
  text = formatted(R"({{"model_name":{},"model_version":"{}",{}"outputs":[)", quote(model), only_version,
                   request.id ? formatted(R"("id":{},)", quote(*request.id)) : "");
  std::vector<std::string_view> binaries;
  for (size_t i = 0; i < tensors.size(); ++i) {
    const Tensor& tensor = tensors[i];
    text += i == 0 ? "{" : ",{";
    text += tensor_fields(request.outputs[i].name, tensor.element(), tensor.shape());
    if (request.outputs[i].is_binary) {
      text += formatted(R"(,"parameters":{{"binary_data_size":{}}}}})", tensor.bytes().size());
      binaries.push_back(tensor.characters());
    } else {
      append_data(text += R"(,"data":[)", tensor);
      text += "]}";
    }
  }
  text += "]}";
  if (binaries.empty()) return response;
  response.content_type = "application/octet-stream";
  response.headers.emplace_back(json_length_header, std::to_string(text.size()));
  for (const std::string_view bytes : binaries) text += bytes;
  return response;
}

HttpResponse encode_refusal(const Refusal& refusal) {
  return {refusal.status, formatted(R"({{"error":{}}})", quote(refusal.what()))};
}

HttpResponse encode_metadata(const std::string& model, const std::vector<Port>& inputs,
                             const std::vector<Port>& outputs) {
  return {.body = formatted(R"({{"name":{},"versions":["{}"],"platform":"sylvite","inputs":[{}],"outputs":[{}]}})",
                            quote(model), only_version, joined(inputs, port_metadata, ","),
                            joined(outputs, port_metadata, ","))};
}

}  // namespace sylvite::serve
