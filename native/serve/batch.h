// Runs the calls of several requests as one, along the axes that the compiler has proved safe.
#pragma once

#include "native/serve/version.h"

namespace sylvite::serve {

/// How many samples the call has, or 0 if it must run alone.
int64_t count_samples(const Version& version, const Call& call);

/// Whether two calls that have samples agree in all else.
bool can_join(const Version& version, const Call& a, const Call& b);

/// Gives each call the outputs that it would get alone.
void run_joined(const Version& version, size_t worker, const std::vector<Call*>& calls);

}  // namespace sylvite::serve
