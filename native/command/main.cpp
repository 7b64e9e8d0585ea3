// The `sylvite` program.
#include <csignal>

#include "native/command/entry.h"
#include "native/compile/read.h"

int main(int count, char** words) {
  using namespace sylvite;
  // A Node process that has died is then an error like any other.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  return command::enter({words + 1, words + count},
                        [](const Path& model, const Specialization& choices, const command::InputTypes& types) {
                          if (model.extension() == ".py")
                            throw Error("name the cell in the file, like " + model.string() + ":Net");
                          if (!types.empty())
                            throw Error("--type is for a Python cell; a model's file gives its own types");
                          return read_model(model, choices);
                        });
}
