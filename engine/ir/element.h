// The types that a tensor's elements can have.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace sylvite {

/// The numbers are ONNX's, and are also those of `sylvite_type` in the C API.
enum class Element : uint8_t {
  float32 = 1,
  uint8 = 2,
  int8 = 3,
  uint16 = 4,
  int16 = 5,
  int32 = 6,
  int64 = 7,
  boolean = 9,
  float16 = 10,
  float64 = 11,
  uint32 = 12,
  uint64 = 13,
  bfloat16 = 16,
};

struct ElementTraits {
  Element element;
  std::string_view name;
  int bytes;
  char kind;  ///< As in NumPy: 'f', 'i', 'u' or 'b'.
};

inline constexpr std::array<ElementTraits, 13> element_table{{
    {Element::float32, "float32", 4, 'f'},
    {Element::int64, "int64", 8, 'i'},
    {Element::boolean, "bool", 1, 'b'},
    {Element::int32, "int32", 4, 'i'},
    {Element::uint8, "uint8", 1, 'u'},
    {Element::int8, "int8", 1, 'i'},
    {Element::float64, "float64", 8, 'f'},
    {Element::float16, "float16", 2, 'f'},
    {Element::int16, "int16", 2, 'i'},
    {Element::uint16, "uint16", 2, 'u'},
    {Element::uint32, "uint32", 4, 'u'},
    {Element::uint64, "uint64", 8, 'u'},
    {Element::bfloat16, "bfloat16", 2, 'f'},
}};

constexpr const ElementTraits& traits(Element element) {
  size_t row = 0;
  while (element_table.at(row).element != element) ++row;
  return element_table[row];
}

template <typename Predicate>
constexpr std::optional<Element> find_element(Predicate matches) {
  for (const ElementTraits& row : element_table) {
    if (matches(row)) return row.element;
  }
  return std::nullopt;
}

constexpr std::optional<Element> element_named(std::string_view name) {
  return find_element([&](const ElementTraits& row) { return row.name == name; });
}

constexpr std::optional<Element> element_of(char kind, int bytes) {
  return find_element([&](const ElementTraits& row) { return row.kind == kind && row.bytes == bytes; });
}

constexpr int byte_size(Element element) { return traits(element).bytes; }
constexpr bool is_float(Element element) { return traits(element).kind == 'f'; }
constexpr bool is_signed_integer(Element element) { return traits(element).kind == 'i'; }
constexpr bool is_integer(Element element) { return !is_float(element) && element != Element::boolean; }
/// The floats of 16 bits are ways to store numbers. Arithmetic on them is done in float32, and rounded.
constexpr bool is_half(Element element) { return element == Element::float16 || element == Element::bfloat16; }
constexpr Element working_type(Element element) { return is_half(element) ? Element::float32 : element; }
constexpr std::string_view format_as(Element element) { return traits(element).name; }

}  // namespace sylvite
