// The `sylvite` command as a function, so that Python can run it with a reader of cells.
#pragma once

#include "engine/passes/specialize.h"
#include "native/system/files.h"

namespace sylvite::command {

using InputTypes = std::map<std::string, Element>;
using ReadModel = std::function<std::unique_ptr<Graph>(const Path& model, const Specialization&, const InputTypes&)>;

/// Gives the exit status: 1 when the work fails and 2 when the arguments are wrong.
int enter(std::vector<std::string> words, const ReadModel& read);

}  // namespace sylvite::command
