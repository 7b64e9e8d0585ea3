// The exception behind every refusal.
#pragma once

#include <stdexcept>

namespace sylvite {

/// A mistake in a model, an argument or a file. The message names the cause and, where there is one, the way out.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A valid model that needs something Sylvite lacks. Unlike a type error, it is never deferred to run time.
class Unsupported : public Error {
 public:
  using Error::Error;
};

}  // namespace sylvite
