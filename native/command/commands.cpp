// compile, run and show.
#include "native/command/commands.h"

#include <algorithm>
#include <iostream>
#include <random>

#include "engine/ir/format.h"
#include "engine/ir/text.h"
#include "engine/passes/passes.h"
#include "native/command/npz.h"

namespace sylvite::command {
namespace {

// Larger constants are left out of a graph that is printed for reading.
constexpr int64_t most_elements_shown = 16;

void print_signature(const Manifest& manifest) {
  for (const Port& parameter : manifest.parameters)
    std::cout << formatted("state  {}: {}\n", quote(parameter.name), parameter.type);
  for (const Port& input : manifest.inputs) std::cout << formatted("input  {}: {}\n", quote(input.name), input.type);
  for (const Port& output : manifest.outputs)
    std::cout << formatted("output {}: {}\n", quote(output.name), output.type);
}

void print_vector_share(const Plan& plan) {
  const auto is_vectorized = [](const Kernel& kernel) { return kernel.vectors != Vectors::none; };
  const auto has_floats = [](const Kernel& kernel) {
    return kernel.vectors == Vectors::none && std::ranges::any_of(kernel.terms, [](const Term& term) {
             return term.kind == Term::Kind::reduce && term.operands.size() == 2 && is_float(term.element);
           });
  };
  std::cout << formatted("{:.1f}% of the multiply-adds are on HVX, which {} of the {} kernels use\n",
                         100 * vector_share(plan), std::ranges::count_if(plan.kernels, is_vectorized),
                         plan.kernels.size());
  if (std::ranges::any_of(plan.kernels, has_floats))
    std::cout << "products of floats use the scalar unit; `sylvite quantize` moves those with weights to HVX\n";
}

void refuse_choices(const Arguments& arguments) {
  if (!arguments.shapes.empty() || !arguments.dims.empty() || !arguments.consts.empty() || arguments.is_exact) {
    fail("{} is compiled already, so --shape, --dim, --const and --exact cannot change it", arguments.model.string());
  }
}

}  // namespace

std::string size_text(uintmax_t bytes) {
  const auto size = static_cast<double>(bytes);
  return size < 1e6 ? formatted("{:.1f} KB", size / 1e3) : formatted("{:.1f} MB", size / 1e6);
}

NamedTensors made_up_inputs(const Manifest& manifest, const Specialization& choices, int64_t size) {
  std::vector<DeclaredInput> declared;
  for (const Port& input : manifest.inputs) declared.push_back({input.name, input.type.element, input.type.shape});
  Graph graph;
  const Values values = declare_inputs(graph, declared, choices).values;
  std::mt19937 random(1);  // Seeded, so that runs are comparable.
  std::normal_distribution<double> normal;
  NamedTensors inputs;
  for (size_t input = 0; input < values.size(); ++input) {
    const Value value = values[input];
    Ints shape;
    for (const Dim& dim : value.shape()) shape.push_back(dim.is_constant() ? dim.value() : size);
    const Tensor& tensor = inputs[declared[input].name] =
        value.is(Op::constant) ? value.attributes().tensor : Tensor(value.element(), shape);
    for (int64_t i = 0; !value.is(Op::constant) && i < tensor.size(); ++i) {
      tensor.set(i, Scalar::real(tensor.element(), is_float(tensor.element()) ? normal(random) : 1));
    }
  }
  return inputs;
}

std::unique_ptr<Graph> read_for(const Arguments& arguments, const NamedTensors& inputs, bool fixes_shapes) {
  Specialization choices = arguments.choices();
  if (fixes_shapes) {
    for (const auto& [name, tensor] : inputs) choices.shapes.emplace(name, tensor.type().shape);
  }
  choices.at_hand = inputs;
  return arguments.read(arguments.model, choices, arguments.types());
}

void drop_bound(const Arguments& arguments, const Manifest& manifest, NamedTensors& inputs) {
  // Reading the model has refused any name that is not an input.
  if (arguments.is_folder()) return;
  const NamedTensors stated = arguments.choices().consts;
  std::erase_if(inputs, [&](const auto& input) {
    return std::ranges::count(manifest.inputs, input.first, &Port::name) == 0 && !stated.contains(input.first);
  });
}

void compile(const Arguments& arguments) {
  CompileOptions options = arguments.options("web");
  options.is_inline = arguments.is_inline;
  options.runs_only_here = false;
  const TargetTraits& target = chosen_target(options.target);
  const std::unique_ptr<Graph> graph = read_for(arguments, {});
  check_destination(arguments.output, target.name);
  const Build build(*graph, options);
  build.save(arguments.output);
  const auto size_of = [&](const std::string& name) {
    return size_text(std::filesystem::file_size(arguments.output / name));
  };
  const std::string& code = target.files[0];
  std::cout << formatted("wrote {}: {} {}, {} {}\n", arguments.output.string(), code, size_of(code), weights_file,
                         size_of(weights_file));
  if (target.machine.integer_lanes != 0) print_vector_share(build.plan());
}

void run(const Arguments& arguments) {
  NamedTensors inputs = arguments.inputs.empty() ? NamedTensors{} : read_npz(arguments.inputs);
  std::unique_ptr<Model> model;
  if (arguments.is_folder()) {
    refuse_choices(arguments);
    model = arguments.load_folder();
  } else if (const std::unique_ptr<Graph> graph = read_for(arguments, inputs); arguments.target == "reference") {
    model = load_reference(*graph);
  } else {
    model = load_build(Build(*graph, arguments.options("native")), arguments.threads);
  }
  drop_bound(arguments, model->manifest(), inputs);
  const NamedTensors outputs = model->run(inputs);
  if (!arguments.output.empty()) write_npz(arguments.output, outputs);
  for (const Port& output : model->manifest().outputs) {
    constexpr int64_t shown = 8;
    const Tensor& tensor = outputs.at(output.name);
    std::vector<Scalar> first(std::min(tensor.size(), shown));
    for (int64_t i = 0; i < std::ssize(first); ++i) first[i] = tensor.at(i);
    std::cout << formatted("{}: {} {{{}{}}}\n", quote(output.name), tensor.type(), joined(first),
                           tensor.size() > shown ? ", ..." : "");
  }
}

void show(const Arguments& arguments) {
  if (arguments.is_folder()) {
    refuse_choices(arguments);
    if (arguments.plan || !arguments.after.empty()) fail("a compiled folder holds no graph; show the model's file");
    return print_signature(read_manifest(arguments.model));
  }
  const std::unique_ptr<Graph> graph = read_for(arguments, {});
  const auto print_after = [&](std::string_view pass, const Graph& current) {
    if (pass == arguments.after) std::cout << print(current, arguments.full ? size_limit : most_elements_shown);
  };
  if (arguments.plan) {
    std::cout << describe(plan_for(*graph, arguments.options("web")));
  } else if (arguments.after.empty()) {
    print_signature(manifest_of(*graph));
  } else {
    print_after("import", *graph);
    optimize(*graph, {}, print_after);
  }
}

}  // namespace sylvite::command
