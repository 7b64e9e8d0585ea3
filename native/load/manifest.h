// model.json, which describes a compiled folder.
#pragma once

#include "engine/plan/plan.h"
#include "native/load/target.h"
#include "native/system/files.h"

namespace sylvite {

inline constexpr int folder_format_version = 1;
inline constexpr const char* manifest_file = "model.json";
inline constexpr const char* weights_file = "weights.bin";

struct Manifest {
  std::string target;
  std::string name;  ///< A C identifier.
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Port> parameters;
  std::vector<std::string> extra_files{};  ///< Those of `extra_files_of` that the folder has.
  SampleAxes samples{};
};

std::string to_text(const Manifest& manifest);
Manifest read_manifest(const Path& folder);
/// The signature of a graph, as if it had been compiled for the evaluator.
Manifest manifest_of(const Graph& graph);

/// The files that every folder of the target holds, its manifest last, and those that only some do.
std::vector<std::string> files_of(const std::string& target);
std::vector<std::string> extra_files_of(const std::string& target);
/// All of one folder's, its manifest last.
std::vector<std::string> files_of(const Manifest& manifest);

/// An error if compiling to the folder would overwrite a file that Sylvite did not write.
void check_destination(const Path& folder, const std::string& target);
/// Lets `write` fill an empty folder, and only then moves its files into place.
void replace_folder(const Path& folder, const std::string& target, const std::function<void(const Path&)>& write);

std::vector<std::string> names_of(const std::vector<Port>& ports);

}  // namespace sylvite
