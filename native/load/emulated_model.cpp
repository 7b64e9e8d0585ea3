// A model for another processor, in a qemu-user process that runs engine/runtime/emulated.c.
#include <algorithm>

#include "engine/runtime/emulated_protocol.h"
#include "native/load/model.h"
#include "native/system/peer.h"

namespace sylvite {
namespace {

namespace fs = std::filesystem;
using Tensors = std::vector<Tensor>;

/// qemu starts only a file that may be executed, which an archive or a package may not have kept.
Path executable_copy(const Path& file, const Path& folder) {
  fs::copy_file(file, folder / emulated_file);
  fs::permissions(folder / emulated_file, fs::perms::owner_exec, fs::perm_options::add);
  return folder / emulated_file;
}

class EmulatedModel : public Model {
 public:
  EmulatedModel(const Path& folder, Manifest described)
      : Model(std::move(described)),
        qemu_({"qemu-" + manifest().target, executable_copy(folder / emulated_file, work_.path())},
              "install qemu-user, as with `apt install qemu-user`") {
    const std::vector<std::string>& isas = target_named(manifest().target).isas;
    const char* const most = std::getenv("SYLVITE_MAX_ISA");
    qemu_.send_number<int64_t>(std::ranges::find(isas, most != nullptr ? most : "") - isas.begin());
    const std::string weights = read_file(folder / weights_file);
    send(std::as_bytes(std::span(weights)));
    receive_reply();
  }

 protected:
  Tensors call(const Tensors& inputs) override { return exchange(SYLVITE_CALL, 0, inputs); }
  Tensor read_parameter(size_t index) override { return exchange(SYLVITE_GET_STATE, index).at(0); }
  void write_parameter(size_t index, const Tensor& value) override { exchange(SYLVITE_SET_STATE, index, {value}); }
  void reset_parameters() override { exchange(SYLVITE_RESET_STATE, 0); }

 private:
  void send(std::span<const std::byte> bytes) {
    qemu_.send_number<uint64_t>(bytes.size());
    qemu_.send(bytes);
  }

  template <typename List>
  List receive_list() {
    List list(qemu_.receive_number<uint64_t>() / sizeof(typename List::value_type), 0);
    qemu_.receive(std::as_writable_bytes(std::span(list)));
    return list;
  }

  Tensors receive_reply() {
    const auto failure = receive_list<std::string>();
    Tensors tensors(qemu_.receive_number<uint64_t>());
    if (!failure.empty()) throw Error(failure);
    for (Tensor& tensor : tensors) {
      const auto element = static_cast<Element>(qemu_.receive_number<int64_t>());
      tensor = Tensor(element, receive_list<Ints>());
      qemu_.receive_number<uint64_t>();
      qemu_.receive(tensor.bytes());
    }
    return tensors;
  }

  Tensors exchange(sylvite_action action, size_t parameter, const Tensors& inputs = {}) {
    for (const uint64_t number : {static_cast<size_t>(action), parameter, inputs.size()}) qemu_.send_number(number);
    for (const Tensor& input : inputs) {
      qemu_.send_number(static_cast<int64_t>(input.element()));
      send(std::as_bytes(std::span(input.shape())));
      send(input.bytes());
    }
    return receive_reply();
  }

  TemporaryFolder work_;
  Peer qemu_;
};

}  // namespace

std::unique_ptr<Model> load_in_emulator(const Path& folder, Manifest manifest) {
  return std::make_unique<EmulatedModel>(folder, std::move(manifest));
}

}  // namespace sylvite
