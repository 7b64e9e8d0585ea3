// A native model, through the same C API that users call.
#include <dlfcn.h>

#include "engine/ir/format.h"
#include "engine/runtime/tensor.h"
#include "native/load/model.h"

namespace sylvite {
namespace {

using Library = std::unique_ptr<void, int (*)(void*)>;

Library open_library(const Path& path) {
  // The loader knows a library by its path, and would hand back the one from before the folder was compiled again.
  const TemporaryFolder unique;
  std::filesystem::create_symlink(path, unique.path() / library_file);
  Library library(dlopen((unique.path() / library_file).c_str(), RTLD_NOW | RTLD_LOCAL), dlclose);
  if (!library) fail("{}", replaced(dlerror(), {{unique.path().string() + "/", ""}}));
  return library;
}

class LibraryModel : public Model {
 public:
  LibraryModel(const Path& folder, Manifest described)
      : Model(std::move(described)),
        library_(open_library(folder / library_file)),
        run_(function<const char*(void*, const sylvite_tensor*, sylvite_tensor*)>("run")),
        instance_(nullptr, function<void(void*)>("destroy")),
        inputs_(manifest().inputs.size()),
        outputs_(manifest().outputs.size()) {
    void* instance = nullptr;
    const auto create = function<const char*(const char*, void**)>("create");
    if (const char* failure = create((folder / weights_file).c_str(), &instance)) throw Error(failure);
    instance_.reset(instance);
  }

 protected:
  std::vector<Tensor> call(const std::vector<Tensor>& inputs) override {
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Ints& shape = inputs[i].shape();
      inputs_[i] = {static_cast<int32_t>(inputs[i].element()), static_cast<int32_t>(shape.size()), shape.data(),
                    inputs[i].address(0)};
    }
    if (const char* failure = run_(instance_.get(), inputs_.data(), outputs_.data())) throw Error(failure);
    std::vector<Tensor> results;
    results.reserve(outputs_.size());
    for (const sylvite_tensor& output : outputs_) {
      const auto element = static_cast<Element>(output.type);
      Ints shape(output.dims, output.dims + output.rank);
      const auto bytes = static_cast<size_t>(checked_size(element, shape) * byte_size(element));
      results.push_back(
          Tensor::copy_of(element, std::move(shape), {static_cast<const std::byte*>(output.data), bytes}));
    }
    return results;
  }

 private:
  template <typename Signature>
  [[nodiscard]] Signature* function(const std::string& suffix) const {
    const std::string name = manifest().name + "_" + suffix;
    void* const address = dlsym(library_.get(), name.c_str());
    if (address == nullptr) fail("{} has no function {}", library_file, name);
    return reinterpret_cast<Signature*>(address);
  }

  Library library_;
  const char* (*run_)(void*, const sylvite_tensor*, sylvite_tensor*);
  std::unique_ptr<void, void (*)(void*)> instance_;
  std::vector<sylvite_tensor> inputs_;
  std::vector<sylvite_tensor> outputs_;
};

}  // namespace

std::unique_ptr<Model> load_library(const Path& folder, Manifest manifest) {
  return std::make_unique<LibraryModel>(folder, std::move(manifest));
}

}  // namespace sylvite
