#include "native/load/manifest.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "engine/ir/format.h"
#include "engine/ir/text.h"
#include "web/package.h"

namespace sylvite {
namespace {

namespace fs = std::filesystem;
using nlohmann::ordered_json;

ordered_json to_json(const std::vector<Port>& ports) {
  ordered_json list = ordered_json::array();
  for (const Port& port : ports) {
    ordered_json shape = ordered_json::array();
    for (const Dim& size : port.type.shape)
      shape.push_back(size.is_constant() ? ordered_json(size.value()) : ordered_json(format_as(size)));
    list.push_back({{"name", port.name}, {"type", format_as(port.type.element)}, {"shape", shape}});
  }
  return list;
}

std::vector<Port> ports_from(const ordered_json& list) {
  std::vector<Port> ports;
  for (const ordered_json& port : list) {
    const std::optional<Element> element = element_named(port.at("type").get<std::string>());
    if (!element) fail("{} is not a type", port.at("type").dump());
    Type type{*element, {}};
    for (const ordered_json& size : port.at("shape")) {
      type.shape.push_back(size.is_string() ? parse_dim(size.get<std::string>()) : size.get<int64_t>());
    }
    ports.push_back({port.at("name"), type});
  }
  return ports;
}

/// The files in the folder that an earlier compile wrote.
std::vector<std::string> own_files(const Path& folder) {
  try {
    return files_of(read_manifest(folder));
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

std::string to_text(const Manifest& manifest) {
  const ordered_json json{{"format", "sylvite"},
                          {"version", folder_format_version},
                          {"target", manifest.target},
                          {"name", manifest.name},
                          {"inputs", to_json(manifest.inputs)},
                          {"outputs", to_json(manifest.outputs)},
                          {"parameters", to_json(manifest.parameters)},
                          {"extra_files", manifest.extra_files},
                          {"input_sample_axes", manifest.samples.inputs},
                          {"output_sample_axes", manifest.samples.outputs}};
  return json.dump(2, ' ', false, ordered_json::error_handler_t::replace) + "\n";
}

Manifest read_manifest(const Path& folder) {
  const Path path = folder / manifest_file;
  if (!fs::exists(path)) fail("{} is not a compiled model: it has no {}", folder.string(), manifest_file);
  try {
    const ordered_json json = ordered_json::parse(read_file(path));
    if (json.value("format", "") != "sylvite") fail("Sylvite did not write it");
    if (json.at("version") != folder_format_version) {
      fail("it has format {}, and this Sylvite reads format {}; upgrade Sylvite", json.at("version").dump(),
           folder_format_version);
    }
    return {json.at("target"),
            json.at("name"),
            ports_from(json.at("inputs")),
            ports_from(json.at("outputs")),
            ports_from(json.at("parameters")),
            json.value("extra_files", std::vector<std::string>{}),
            {json.value("input_sample_axes", Ints{}), json.value("output_sample_axes", Ints{})}};
  } catch (const std::exception& error) {
    fail("cannot read {}: {}", path.string(), error.what());
  }
}

Manifest manifest_of(const Graph& graph) {
  const auto ports = [](const std::vector<std::string>& names, const Values& values) {
    std::vector<Port> list;
    for (const Value value : values) list.push_back({names[list.size()], value.type()});
    return list;
  };
  std::vector<Port> parameters;
  for (const Parameter& parameter : graph.parameters) parameters.push_back({parameter.name, parameter.initial.type()});
  return {"reference", "model", ports(graph.input_names, graph.body.arguments),
          ports(graph.output_names, graph.body.results), parameters};
}

std::vector<std::string> files_of(const std::string& target) {
  std::vector<std::string> files = target_named(target).files;
  files.insert(files.begin(), weights_file);
  files.emplace_back(manifest_file);
  return files;
}

std::vector<std::string> extra_files_of(const std::string& target) {
  return target == "web" ? std::vector<std::string>{web::worker_file, web::relaxed_file} : std::vector<std::string>{};
}

std::vector<std::string> files_of(const Manifest& manifest) {
  std::vector<std::string> files = extra_files_of(manifest.target);
  std::erase_if(files, [&](const std::string& name) { return std::ranges::count(manifest.extra_files, name) == 0; });
  std::ranges::copy(files_of(manifest.target), std::back_inserter(files));
  return files;
}

void check_destination(const Path& folder, const std::string& target) {
  if (folder.empty()) fail("the output folder has no name");
  if (fs::exists(folder) && !fs::is_directory(folder)) fail("{} is not a folder", folder.string());
  const std::vector<std::string> own = own_files(folder);
  for (const std::string& name : files_of({.target = target, .extra_files = extra_files_of(target)})) {
    const fs::file_status status = fs::symlink_status(folder / name);
    if (fs::exists(status) && (std::ranges::count(own, name) == 0 || fs::is_directory(status))) {
      fail("{} was not written by Sylvite; move it, or choose another folder", (folder / name).string());
    }
  }
}

void replace_folder(const Path& folder, const std::string& target, const std::function<void(const Path&)>& write) {
  check_destination(folder, target);
  std::vector<std::string> stale = own_files(folder);
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail("cannot create {}: {}", folder.string(), error.message());
  const TemporaryFolder staging(folder);
  write(staging.path());
  // Renaming also leaves the old files whole for a program that has them mapped.
  for (const std::string& name : files_of(read_manifest(staging.path()))) {
    fs::rename(staging.path() / name, folder / name);
    std::erase(stale, name);
  }
  for (const std::string& name : stale) fs::remove(folder / name, error);
}

std::vector<std::string> names_of(const std::vector<Port>& ports) {
  std::vector<std::string> names(ports.size());
  std::ranges::transform(ports, names.begin(), &Port::name);
  return names;
}

}  // namespace sylvite
