#include "native/system/peer.h"

#include <reproc++/reproc.hpp>

#include "engine/ir/format.h"

namespace sylvite {
namespace {

template <typename Byte, typename Move>
void move_all(const std::string& name, std::span<Byte> bytes, Move move) {
  while (!bytes.empty()) {
    const auto [count, error] = move(bytes);
    if (error == std::errc::interrupted) continue;
    if (error) fail("{} stopped unexpectedly: {}", name, error.message());
    bytes = bytes.subspan(count);
  }
}

}  // namespace

Peer::Peer(const std::vector<std::string>& arguments, const std::string& advice)
    : name_(arguments[0]), process_(std::make_unique<reproc::process>()) {
  reproc::options options;
  options.stop.first = {reproc::stop::kill, reproc::infinite};
  if (const std::error_code error = process_->start(arguments, options))
    fail<Unavailable>("this model runs in `{}`, which did not start ({}); {}", name_, error.message(), advice);
}

Peer::~Peer() = default;

void Peer::send(std::span<const std::byte> bytes) {
  move_all(name_, bytes,
           [&](auto rest) { return process_->write(reinterpret_cast<const uint8_t*>(rest.data()), rest.size()); });
}

void Peer::receive(std::span<std::byte> bytes) {
  move_all(name_, bytes, [&](auto rest) {
    return process_->read(reproc::stream::out, reinterpret_cast<uint8_t*>(rest.data()), rest.size());
  });
}

}  // namespace sylvite
