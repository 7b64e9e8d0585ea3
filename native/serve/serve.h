// The inference server. A request goes from http.h through routes.h and protocol.h to a model's scheduler.h, which
// joins it with others (batch.h) and runs them on a version.h that source.h has loaded.
#pragma once

#include "native/command/commands.h"
#include "native/serve/options.h"

namespace sylvite::serve {

/// Returns once a signal has asked it to stop and the last request has its reply. `arguments` says how to compile
/// files.
void serve(Options options, const command::Arguments& arguments);

}  // namespace sylvite::serve
