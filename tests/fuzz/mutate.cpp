// Changes one field of a protobuf message and keeps the lengths around it right. Changing bytes alone seldom gets
// past the decoder.
#include <array>
#include <cstdint>
#include <protozero/pbf_reader.hpp>
#include <random>
#include <string>
#include <vector>

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);  // NOLINT(readability-identifier-naming)

namespace {

using Wire = protozero::pbf_wire_type;

constexpr std::array<int64_t, 16> numbers{0,  1,  2,  3,  4,     5,         7,         9,
                                          11, -1, -2, -9, 65536, INT32_MAX, INT64_MAX, INT64_MIN};

/// Each field with its key, or nothing if the bytes are no message.
std::vector<std::string> fields_of(const std::string& message) {
  std::vector<std::string> fields;
  try {
    protozero::pbf_reader reader(message);
    for (size_t start = 0; reader.next(); start += fields.back().size()) {
      reader.skip();
      fields.push_back(message.substr(start, message.size() - reader.length() - start));
    }
  } catch (const protozero::exception&) {
    fields.clear();
  }
  return fields;
}

std::string varint(uint64_t number) {
  std::string bytes;
  protozero::write_varint(std::back_inserter(bytes), number);
  return bytes;
}

std::string mutated(std::string message, std::mt19937& random) {
  std::vector<std::string> fields = fields_of(message);
  if (fields.empty() || random() % 20 == 0) {
    const size_t size = message.size();
    message.resize(size + 8);
    message.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(message.data()), size, message.size()));
    return message;
  }
  // The longer of two, since most of a model lies in a few fields.
  std::string& one = fields[random() % fields.size()];
  std::string& other = fields[random() % fields.size()];
  std::string& field = random() % 2 == 0 && other.size() > one.size() ? other : one;
  protozero::pbf_reader reader(field);
  reader.next();
  const std::string key = varint(reader.tag_and_type());
  if (random() % 6 == 0) {
    field = std::array{std::string(), field + field, other}[random() % 3];
  } else if (reader.wire_type() == Wire::varint) {
    field = key + varint(numbers[random() % numbers.size()]);
  } else if (reader.wire_type() == Wire::length_delimited) {
    const std::string inner = mutated(reader.get_string(), random);
    field = key + varint(inner.size()) + inner;
  }
  message.clear();
  for (const std::string& each : fields) message += each;
  return message;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  std::mt19937 random(seed);
  auto* const bytes = reinterpret_cast<char*>(data);
  return mutated({bytes, size}, random).copy(bytes, most);
}
