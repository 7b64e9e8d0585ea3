// The sizes of a host program. Each formula is worked out once for each new set of the sizes in it, and kept in a
// table.
#pragma once

#include "engine/plan/plan.h"

namespace sylvite {

class HostSizes {
 public:
  /// Lays out the arena too.
  explicit HostSizes(const Plan& plan);

  /// A C expression for the dim, valid inside `run`.
  std::string operator()(const Dim& dim);
  /// The same for where a buffer starts in the arena.
  [[nodiscard]] const std::string& offset_of(size_t buffer) const {
    return slot_offsets_[plan_.slot_of_buffer[buffer]];
  }
  /// Where the size that starts a stage is kept.
  [[nodiscard]] std::string bound(size_t stage) const;
  /// Where the bytes on a stack are counted.
  [[nodiscard]] std::string top(size_t stack) const { return bound(stages_.size() + stack); }
  /// The C variable that counts a loop's trips.
  std::string counter(const std::string& symbol);

  /// The definition of `measure`, for the dims asked for so far.
  [[nodiscard]] std::string measure() const;
  [[nodiscard]] size_t count() const { return count_; }

  std::vector<std::string> symbols;  ///< In the order in which the inputs first have them.

 private:
  /// What `measure` does when a stage starts.
  struct Stage {
    std::map<std::string, std::string> derived;
    std::set<std::string> limited;
    std::string statements;
    std::string arena_bytes;
  };

  void lay_out_arenas();
  std::string derive(size_t stage, const std::string& expression);
  std::string checked(size_t stage, const Dim& dim);
  std::string limited(const Dim& dim);

  const Plan& plan_;
  size_t count_ = 0;
  std::map<std::string, std::string> names_;  ///< Of symbols and counters, in C.
  std::set<std::string> counters_;
  std::vector<std::string> slot_offsets_;
  std::vector<Stage> stages_;
};

/// The dim in C, with the symbols called as `names` says. Its products are not checked for overflow.
std::string c_expression(const Dim& dim, const std::map<std::string, std::string>& names);

}  // namespace sylvite
