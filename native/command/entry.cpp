// Parses the command line and reports errors.
#include "native/command/entry.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>

#include "engine/passes/passes.h"
#include "native/command/commands.h"
#include "native/serve/command.h"

namespace sylvite::command {
namespace {

using Names = std::vector<std::string>;

/// The options that say how a model's file is compiled.
void add_choices(CLI::App* command, Arguments& arguments) {
  const auto add_setting = [&](const char* option, Names& settings, const char* example, const char* meaning) {
    command->add_option(option, settings, meaning)->type_name(example)->allow_extra_args(false);
  };
  add_setting("--shape", arguments.shapes, "input=1x576", "Fix an input's shape");
  add_setting("--dim", arguments.dims, "batch=1", "Fix a named size");
  add_setting("--const", arguments.consts, "sr=16000", "Replace an input with a constant");
  add_setting("--type", arguments.elements, "ids=int64", "The element type of a cell's input, if not float32");
  command->add_flag("--exact", arguments.is_exact, "Give the same bits on every target");
  // The Python launcher says where pip put Halide and zig.
  command->add_option("--packages", arguments.package_folders)->envname("SYLVITE_PACKAGES")->delimiter(':')->group("");
}

CLI::App* add_command(CLI::App& app, Arguments& arguments, const std::string& name, const std::string& purpose,
                      void (*action)(const Arguments&), const Names& targets, const std::string& default_target) {
  CLI::App* command = app.add_subcommand(name, purpose)->callback([&arguments, action] { action(arguments); });
  command
      ->add_option("model", arguments.model,
                   name == "compile" ? "An ONNX file, the text form, or net.py:Net"
                                     : "An ONNX file, the text form, net.py:Net, or a compiled folder")
      ->required()
      ->type_name("PATH");
  command->add_option("--target", arguments.target, "Default: " + default_target)
      ->transform(CLI::IsMember(targets, CLI::ignore_case));
  add_choices(command, arguments);
  return command;
}

void define(CLI::App& app, Arguments& arguments) {
  const Names targets = target_names();
  Names runners = targets;
  runners.emplace_back("reference");
  Names compiled = targets;
  compiled.emplace_back(emscripten_target);
  const char* const inputs = "An .npz file with an array for each input";
  app.set_version_flag("--version", "sylvite " SYLVITE_VERSION);
  app.require_subcommand(1);

  add_command(app, arguments, "compile", "Compile a model to a folder", command::compile, compiled, "web")
      ->add_option("-o,--output", arguments.output, "The folder to write")
      ->required()
      ->type_name("DIR");
  app.get_subcommand("compile")->add_flag("--inline", arguments.is_inline, "Put all of a web model into index.js");

  CLI::App* run = add_command(app, arguments, "run", "Run a model once", command::run, runners, "native");
  run->add_option("--inputs", arguments.inputs, inputs)->type_name("FILE");
  run->add_option("--outputs", arguments.output, "The .npz file to write")->type_name("FILE");

  CLI::App* show =
      add_command(app, arguments, "show", "Print a model's signature, graph or kernels", command::show, targets, "web");
  Names passes = sylvite::pass_names();
  passes.insert(passes.begin(), "import");
  CLI::Option* after =
      show->add_option("--after", arguments.after, "Print the graph after a pass")->check(CLI::IsMember(passes));
  show->add_flag("--full", arguments.full, "With large constants too")->needs(after);
  show->add_flag("--plan", arguments.plan, "Print the fused kernels in the order in which they run")->excludes(after);

  CLI::App* bench =
      add_command(app, arguments, "bench", "Time a call, and each kernel", command::bench, targets, "web");
  bench->add_option("--inputs", arguments.inputs, inputs)->type_name("FILE");
  bench->add_flag("--symbolic", arguments.is_symbolic, "Keep sizes symbolic, as compile does, in spite of --inputs");
  bench->add_option("--seconds", arguments.seconds, "How long to time; default 1")->check(CLI::PositiveNumber);

  CLI::App* check = app.add_subcommand("check", "Compare every target with the evaluator, or with ONNX test data");
  check->callback([&arguments] { command::check(arguments); });
  check->add_option("model", arguments.models, "Models, or folders of ONNX test data")->required()->type_name("PATH");
  check->add_option("--target", arguments.targets, "Only this one; may be repeated")
      ->transform(CLI::IsMember(runners, CLI::ignore_case))
      ->allow_extra_args(false);
  check->add_option("--inputs", arguments.inputs, inputs)->type_name("FILE");
  check->add_option("--tolerance", arguments.tolerance, "As a share of an output's largest value; default 1e-4")
      ->check(CLI::PositiveNumber);
  add_choices(check, arguments);

  CLI::App* quantize = app.add_subcommand("quantize", "Turn a model's float products into int8");
  quantize->callback([&arguments] { command::quantize(arguments); });
  quantize->add_option("model", arguments.model, "An ONNX file, the text form, or net.py:Net")
      ->required()
      ->type_name("PATH");
  quantize->add_option("--calibrate", arguments.inputs, "An .npz file with samples of each input")
      ->required()
      ->type_name("FILE");
  quantize->add_option("-o,--output", arguments.output, "The file to write, in the text form")
      ->required()
      ->type_name("FILE");
  add_choices(quantize, arguments);

  for (CLI::App* command : {run, bench, check}) {
    command->add_option("--threads", arguments.threads, "The most that a call may use; default 1")
        ->check(CLI::PositiveNumber);
  }
  add_choices(serve::add_command(app, arguments), arguments);
}

}  // namespace

int enter(std::vector<std::string> words, const ReadModel& read) {
  try {
    CLI::App app("Compiles neural networks ahead of time, for browsers and servers.", "sylvite");
    Arguments arguments{.read = read};
    define(app, arguments);
    try {
      std::ranges::reverse(words);
      app.parse(words);
    } catch (const CLI::ParseError& error) {
      if (error.get_exit_code() == 0) return app.exit(error);
      std::cerr << "error: " << error.what() << "; see `sylvite --help`\n";
      return 2;
    }
    std::cout.flush();
    return 0;
  } catch (const std::bad_alloc&) {
    std::cerr << "error: out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
  }
  return 1;
}

}  // namespace sylvite::command
