// A native model, through the same C API that users call.
#include <dlfcn.h>

#include <algorithm>

#include "engine/ir/format.h"
#include "engine/runtime/tensor.h"
#include "native/load/model.h"
#include "native/load/recycler.h"

namespace sylvite {
namespace {

using Memory = std::shared_ptr<std::byte>;
using Library = std::unique_ptr<void, int (*)(void*)>;

Library open_library(const Path& path) {
  // The loader knows a library by its path, and would hand back the one from before the folder was compiled again.
  const TemporaryFolder unique;
  std::filesystem::create_symlink(path, unique.path() / library_file);
  Library library(dlopen((unique.path() / library_file).c_str(), RTLD_NOW | RTLD_LOCAL), dlclose);
  if (!library) fail("{}", replaced(dlerror(), {{unique.path().string() + "/", ""}}));
  return library;
}

void check(const char* failure) {
  if (failure != nullptr) throw Error(failure);
}

sylvite_tensor borrowed(const Tensor& tensor) {
  return {static_cast<int32_t>(tensor.element()), static_cast<int32_t>(tensor.shape().size()), tensor.shape().data(),
          tensor.address(0)};
}

Tensor owned(const sylvite_tensor& tensor, Memory data) {
  return {static_cast<Element>(tensor.type), Ints(tensor.dims, tensor.dims + tensor.rank), std::move(data)};
}

struct Outputs {
  Recycler& recycler;
  std::vector<Memory> memory;
};

void* allocate(void* context, int32_t output, size_t bytes) noexcept {
  Outputs& outputs = *static_cast<Outputs*>(context);
  return (outputs.memory[output] = outputs.recycler.allocate(output, bytes)).get();
}

class LibraryModel : public Model {
 public:
  LibraryModel(const Path& folder, Manifest described, int threads)
      : Model(std::move(described)),
        library_(open_library(folder / library_file)),
        run_(function<const char*(void*, const sylvite_tensor*, sylvite_tensor*, sylvite_allocate, void*)>("run_into")),
        instance_(nullptr, function<void(void*)>("destroy")),
        inputs_(manifest().inputs.size()),
        outputs_(manifest().outputs.size()) {
    void* instance = nullptr;
    const auto create = function<const char*(const char*, void**)>("create");
    check(create((folder / weights_file).c_str(), &instance));
    instance_.reset(instance);
    set("set_threads", threads);
  }

  void set_cancelled(bool is_cancelled) override { set("set_cancelled", is_cancelled ? 1 : 0); }

 protected:
  std::vector<Tensor> call(const std::vector<Tensor>& inputs) override {
    std::ranges::transform(inputs, inputs_.begin(), borrowed);
    Outputs held{*recycler_, std::vector<Memory>(outputs_.size())};
    check(run_(instance_.get(), inputs_.data(), outputs_.data(), allocate, &held));
    std::vector<Tensor> results(outputs_.size());
    std::ranges::transform(outputs_, held.memory, results.begin(), owned);
    return results;
  }

  Tensor read_parameter(size_t index) override {
    sylvite_tensor value{};
    check(function<const char*(void*, int32_t, sylvite_tensor*)>("get_state")(instance_.get(), index, &value));
    return owned(value, {Memory(), static_cast<std::byte*>(const_cast<void*>(value.data))}).copy();
  }

  void write_parameter(size_t index, const Tensor& value) override {
    const sylvite_tensor given = borrowed(value);
    check(function<const char*(void*, int32_t, const sylvite_tensor*)>("set_state")(instance_.get(), index, &given));
  }

  void reset_parameters() override { function<void(void*)>("reset_state")(instance_.get()); }

 private:
  [[nodiscard]] void* address_of(const std::string& suffix) const {
    return dlsym(library_.get(), (manifest().name + "_" + suffix).c_str());
  }

  /// A library of 0.1.0 has one thread, and cannot be cancelled.
  void set(const std::string& setter, int32_t value) const {
    if (address_of(setter) != nullptr) function<void(void*, int32_t)>(setter)(instance_.get(), value);
  }

  template <typename Signature>
  [[nodiscard]] Signature* function(const std::string& suffix) const {
    void* const address = address_of(suffix);
    if (address == nullptr) fail("{} has no function {}_{}", library_file, manifest().name, suffix);
    return reinterpret_cast<Signature*>(address);
  }

  Library library_;
  const char* (*run_)(void*, const sylvite_tensor*, sylvite_tensor*, sylvite_allocate, void*);
  std::unique_ptr<void, void (*)(void*)> instance_;
  std::vector<sylvite_tensor> inputs_;
  std::vector<sylvite_tensor> outputs_;
  std::shared_ptr<Recycler> recycler_ = std::make_shared<Recycler>(outputs_.size());
};

}  // namespace

std::unique_ptr<Model> load_library(const Path& folder, Manifest manifest, int threads) {
  return std::make_unique<LibraryModel>(folder, std::move(manifest), threads);
}

}  // namespace sylvite
