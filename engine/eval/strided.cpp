#include "engine/eval/strided.h"

#include <cstring>

namespace sylvite {
namespace {

template <size_t Bytes>
void copy_elements(const Ints& extents, const std::array<Strided, 2>& accesses, std::byte* to, const std::byte* from) {
  constexpr auto width = static_cast<int64_t>(Bytes);
  walk(extents, accesses, [&](const auto& at) { std::memcpy(to + (at[0] * width), from + (at[1] * width), Bytes); });
}

}  // namespace

Strided strided(const Dim& address, const Loops& loops) {
  Strided result{address.offset(), {}};
  for (const Loop& loop : loops) result.strides.push_back(stride_of(address, loop.name).value().value());
  return result;
}

void copy_strided(const Loops& loops, const Tensor& to, const Dim& target, const Tensor& from, const Dim& source) {
  const int bytes = byte_size(to.element());
  const auto copy = bytes == 1   ? copy_elements<1>
                    : bytes == 2 ? copy_elements<2>
                    : bytes == 4 ? copy_elements<4>
                                 : copy_elements<8>;
  copy(fixed_sizes(extents_of(loops)), {strided(target, loops), strided(source, loops)}, to.address(0),
       from.address(0));
}

}  // namespace sylvite
