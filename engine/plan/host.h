// The host program: C that runs a plan's steps. engine/runtime/program.h says what it must provide.
#pragma once

#include "engine/plan/plan.h"

namespace sylvite {

/// Where each weight starts in weights.bin, after a header of `alignment` bytes, and last the file's size.
Ints weight_offsets(const Plan& plan);

inline constexpr const char* profile_output = "sylvite.profile";
/// Adds an output that gets the milliseconds spent in each step and how often it ran, in the order of `for_each_step`.
void add_profile_output(Plan& plan);
/// Makes each step of `other` report in the place of the step of `plan` that computes the same nodes. False if the
/// steps do not pair up.
bool share_profile(const Plan& plan, Plan& other);

/// `symbols` names each kernel's function for each instruction set.
std::string host_program(const Plan& plan, const std::vector<std::vector<std::string>>& symbols,
                         std::string_view weights_header);

/// Any text as a C string literal.
std::string c_string(std::string_view text);
/// The text with whatever could end or continue a `//` comment replaced.
std::string c_comment(std::string_view text);

}  // namespace sylvite
