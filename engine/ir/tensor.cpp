#include "engine/ir/tensor.h"

#include <algorithm>
#include <cstdlib>
#include <new>

#include "engine/ir/format.h"

namespace sylvite {

std::string format_as(const Type& type) { return formatted("{}{}", type.element, bracketed(type.shape)); }

Ints fixed_sizes(const Shape& shape) {
  Ints sizes;
  for (const Dim& size : shape) sizes.push_back(size.value());
  return sizes;
}

bool is_fixed(const Shape& shape) { return std::ranges::all_of(shape, &Dim::is_constant); }

Shape dense_strides(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

int64_t checked_size(Element element, const Ints& shape) {
  // Empty axes count as 1 here, so that the strides of an empty tensor fit too.
  int64_t bytes = byte_size(element);
  for (const int64_t size : shape) {
    if (size < 0) fail("the shape {} has a negative size", bracketed(shape));
    if (size > size_limit / bytes) fail("{}{} is over the limit of 2 GiB for one tensor", element, bracketed(shape));
    bytes *= std::max<int64_t>(size, 1);
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : bytes / byte_size(element);
}

Tensor::Tensor(Element element, Ints shape, std::shared_ptr<std::byte> data)
    : element_(element), shape_(std::move(shape)), size_(checked_size(element, shape_)), data_(std::move(data)) {}

Tensor::Tensor(Element element, Ints shape) : Tensor(element, std::move(shape), nullptr) {
  // calloc gets large blocks from the system already zeroed.
  data_.reset(static_cast<std::byte*>(std::calloc(std::max<int64_t>(size_, 1), byte_size(element))), std::free);
  if (!data_) throw std::bad_alloc();
}

Tensor::Tensor(const Scalar& scalar) : Tensor(scalar.element(), {}) { set(0, scalar); }

Tensor Tensor::copy_of(Element element, Ints shape, std::span<const std::byte> bytes) {
  if (const int64_t needed = checked_size(element, shape) * byte_size(element); std::ssize(bytes) != needed) {
    fail("{}{} takes {} bytes, but {} were given", element, bracketed(shape), needed, bytes.size());
  }
  Tensor tensor(element, std::move(shape),
                {static_cast<std::byte*>(std::malloc(std::max<size_t>(bytes.size(), 1))), std::free});
  if (!tensor.data_) throw std::bad_alloc();
  std::ranges::copy(bytes, tensor.bytes().begin());
  return tensor;
}

bool operator==(const Tensor& a, const Tensor& b) {
  return a.element_ == b.element_ && a.shape_ == b.shape_ && (a.data_ == b.data_ || a.characters() == b.characters());
}

}  // namespace sylvite
