// Types of values, and tensors in memory.
#pragma once

#include <cstring>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "engine/ir/dim.h"
#include "engine/ir/scalar.h"

namespace sylvite {

using Ints = std::vector<int64_t>;

/// The most axes that a value can have. A 3-D convolution in groups needs nine.
inline constexpr size_t rank_limit = 16;

struct Type {
  Element element = Element::float32;
  Shape shape;
  friend bool operator==(const Type&, const Type&) = default;
};

std::string format_as(const Type& type);
/// The sizes as numbers; an error if one is symbolic.
Ints fixed_sizes(const Shape& shape);
bool is_fixed(const Shape& shape);
inline Dim bytes_of(const Type& type) { return product(type.shape) * byte_size(type.element); }
/// Row-major strides, in elements.
Shape dense_strides(const Shape& shape);

template <typename T>
constexpr Element element_for() {
  if constexpr (std::is_same_v<T, bool>) return Element::boolean;
  if constexpr (std::is_floating_point_v<T>) return element_of('f', sizeof(T)).value();
  return element_of(std::is_signed_v<T> ? 'i' : 'u', sizeof(T)).value();
}

/// Dense and row-major. Copies share their elements.
class Tensor {
 public:
  Tensor() = default;
  /// Filled with zeros.
  Tensor(Element element, Ints shape);
  /// Over bytes that `data` keeps alive, aligned for the element type.
  Tensor(Element element, Ints shape, std::shared_ptr<std::byte> data);
  explicit Tensor(const Scalar& scalar);
  /// Copies `bytes`, which must be exactly the elements.
  static Tensor copy_of(Element element, Ints shape, std::span<const std::byte> bytes);

  template <typename T>
  static Tensor of(Ints shape, const std::vector<T>& values) {
    return copy_of(element_for<T>(), std::move(shape), std::as_bytes(std::span(values)));
  }

  [[nodiscard]] bool is_defined() const { return data_ != nullptr; }
  [[nodiscard]] Element element() const { return element_; }
  [[nodiscard]] const Ints& shape() const { return shape_; }
  [[nodiscard]] Type type() const { return {element_, Shape(shape_.begin(), shape_.end())}; }
  [[nodiscard]] int64_t size() const { return size_; }
  [[nodiscard]] std::span<std::byte> bytes() const {
    return {data_.get(), static_cast<size_t>(size_ * byte_size(element_))};
  }
  [[nodiscard]] std::string_view characters() const {
    return {reinterpret_cast<const char*>(data_.get()), bytes().size()};
  }
  /// `T` must be the element type.
  template <typename T>
  [[nodiscard]] std::span<T> values() const {
    return {reinterpret_cast<T*>(data_.get()), static_cast<size_t>(size_)};
  }

  [[nodiscard]] Scalar at(int64_t index) const { return Scalar::load(element_, address(index)); }
  void set(int64_t index, const Scalar& value) const { value.store(address(index)); }
  [[nodiscard]] std::byte* address(int64_t index) const { return data_.get() + (index * byte_size(element_)); }
  [[nodiscard]] Tensor copy() const { return copy_of(element_, shape_, bytes()); }
  [[nodiscard]] Tensor reshaped(Ints shape) const { return {element_, std::move(shape), data_}; }

  /// Bit for bit.
  friend bool operator==(const Tensor& a, const Tensor& b);

 private:
  Element element_ = Element::float32;
  Ints shape_;
  int64_t size_ = 0;
  std::shared_ptr<std::byte> data_;
};

using NamedTensors = std::map<std::string, Tensor>;

/// The number of elements; an error if a size is negative or the tensor would pass `size_limit` bytes.
int64_t checked_size(Element element, const Ints& shape);

}  // namespace sylvite
