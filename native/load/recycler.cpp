#include "native/load/recycler.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <utility>

namespace sylvite {
namespace {

// malloc reuses smaller blocks by itself.
constexpr size_t least_recycled = size_t{256} << 10;
constexpr size_t least_in_huge_pages = size_t{4} << 20;
constexpr size_t page = 4096;

std::shared_ptr<std::byte> fresh_block(size_t bytes) {
  auto* const data = static_cast<std::byte*>(std::malloc(std::max<size_t>(bytes, 1)));
  const size_t lead = -reinterpret_cast<uintptr_t>(data) % page;
  if (data != nullptr && bytes >= least_in_huge_pages) madvise(data + lead, bytes - lead, MADV_HUGEPAGE);
  return {data, std::free};
}

}  // namespace

Recycler::Block Recycler::exchange(size_t output, Block block) {
  const std::scoped_lock lock(mutex_);
  return std::exchange(spares_[output], std::move(block));
}

std::shared_ptr<std::byte> Recycler::allocate(size_t output, size_t bytes) {
  if (bytes < least_recycled) return fresh_block(bytes);
  Block block = exchange(output, {});
  if (block.bytes < bytes || block.bytes > 2 * bytes) {
    // An output that has outgrown its block, such as a cache of keys, is likely to grow again.
    const size_t room = block.start && block.bytes < bytes ? bytes + (bytes / 4) : bytes;
    block = {fresh_block(room), room};
  }
  if (!block.start) return nullptr;
  return {block.start.get(), [block, output, owner = weak_from_this()](std::byte*) {
            if (const auto recycler = owner.lock()) recycler->exchange(output, block);
          }};
}

}  // namespace sylvite
