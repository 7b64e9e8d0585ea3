// Another program that this one talks to, through its standard input and output.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/ir/error.h"

namespace reproc {
class process;
}

namespace sylvite {

/// This machine lacks a program that is needed.
class Unavailable : public Error {
 public:
  using Error::Error;
};

/// It is killed with this object.
class Peer {
 public:
  /// `advice` says what to install if it does not start.
  Peer(const std::vector<std::string>& arguments, const std::string& advice);
  Peer(const Peer&) = delete;
  Peer& operator=(const Peer&) = delete;
  ~Peer();

  void send(std::span<const std::byte> bytes);
  void receive(std::span<std::byte> bytes);

  template <typename Number>
  void send_number(Number number) {
    send(std::as_bytes(std::span(&number, 1)));
  }

  template <typename Number>
  Number receive_number() {
    Number number = 0;
    receive(std::as_writable_bytes(std::span(&number, 1)));
    return number;
  }

 private:
  std::string name_;
  std::unique_ptr<reproc::process> process_;
};

}  // namespace sylvite
