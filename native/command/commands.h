// What the `sylvite` command's subcommands do, once their arguments are parsed.
#pragma once

#include "engine/passes/specialize.h"
#include "native/command/entry.h"
#include "native/compile/build.h"
#include "native/load/model.h"

namespace sylvite::command {

struct Arguments {
  ReadModel read;
  Path model;
  Path output;
  Path inputs;
  std::string target;  ///< Empty unless it was given.
  std::vector<std::string> shapes, dims, consts, elements;
  std::vector<Path> package_folders;
  std::string after;
  std::vector<Path> models;          ///< For check, which takes several...
  std::vector<std::string> targets;  ///< ...and several of these.
  double tolerance = 0;              ///< Zero unless it was given.
  bool is_exact = false;
  bool is_inline = false;
  bool plan = false;
  bool full = false;
  bool is_symbolic = false;
  double seconds = 1;
  int threads = 1;

  [[nodiscard]] Specialization choices() const;
  [[nodiscard]] InputTypes types() const;
  /// With progress on standard error.
  [[nodiscard]] CompileOptions options(const std::string& default_target) const;
  [[nodiscard]] bool is_folder() const { return std::filesystem::is_directory(model); }
  /// The folder that `model` names, which must have the target that was given, if any.
  [[nodiscard]] std::unique_ptr<Model> load_folder() const;
};

void compile(const Arguments& arguments);
void run(const Arguments& arguments);
void show(const Arguments& arguments);
void bench(const Arguments& arguments);
void check(const Arguments& arguments);
void quantize(const Arguments& arguments);

/// Seeded normal floats, and ones for the rest. A size that is still symbolic is `size`.
NamedTensors made_up_inputs(const Manifest& manifest, const Specialization& choices, int64_t size);
std::string size_text(uintmax_t bytes);

/// Reads the model for these inputs. Those that decide a rank or an axis become constants.
std::unique_ptr<Graph> read_for(const Arguments& arguments, const NamedTensors& inputs, bool fixes_shapes = true);
/// Leaves those out.
void drop_bound(const Arguments& arguments, const Manifest& manifest, NamedTensors& inputs);

}  // namespace sylvite::command
