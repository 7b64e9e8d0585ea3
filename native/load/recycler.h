// Memory for a model's outputs. The system hands out large blocks untouched, and faulting them in takes longer than
// most kernels take to fill them. So the block that an output last gave back is kept for the next.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

namespace sylvite {

class Recycler : public std::enable_shared_from_this<Recycler> {
 public:
  explicit Recycler(size_t outputs) : spares_(outputs) {}

  /// Null if memory has run out. The block may outlive the recycler, and any thread may drop it.
  std::shared_ptr<std::byte> allocate(size_t output, size_t bytes);

 private:
  struct Block {
    std::shared_ptr<std::byte> start;
    size_t bytes = 0;
  };

  Block exchange(size_t output, Block block);

  std::mutex mutex_;
  std::vector<Block> spares_;
};

}  // namespace sylvite
