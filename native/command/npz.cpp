#include "native/command/npz.h"

#include <miniz/miniz.h>

#include <algorithm>
#include <regex>

#include "engine/eval/strided.h"
#include "engine/ir/format.h"
#include "engine/ir/text.h"

namespace sylvite {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::string_view extension = ".npy";
// NumPy has no code for bfloat16, and saves it as two raw bytes.
constexpr std::string_view untyped_pair = "V2";
// NumPy's own limit.
constexpr size_t longest_header = 10000;

std::string header_field(const std::string& header, const std::string& name, const std::string& value) {
  std::smatch found;
  if (!std::regex_search(header, found, std::regex("['\"]" + name + "['\"]: *" + value)))
    fail("its {} is not that of a plain array", name);
  return found[1];
}

Tensor from_fortran_order(const Tensor& stored) {
  const Tensor tensor(stored.element(), stored.shape());
  const Shape shape = stored.type().shape;
  const Loops loops = LoopNames().loops(shape);
  const Index index = index_of(loops);
  copy_strided(loops, tensor, address_of(index, dense_strides(shape)), stored,
               address_of({index.rbegin(), index.rend()}, dense_strides({shape.rbegin(), shape.rend()})));
  return tensor;
}

Tensor parse_npy(std::string_view bytes) {
  constexpr size_t length_at = 8;
  if (!bytes.starts_with(magic) || bytes.size() < length_at + 4) fail("it is not a .npy array");
  const size_t length_bytes = bytes[magic.size()] == 1 ? 2 : 4;
  size_t length = 0;
  std::memcpy(&length, &bytes[length_at], length_bytes);
  bytes.remove_prefix(length_at + length_bytes);
  if (length > std::min(bytes.size(), longest_header)) fail("its header is damaged");
  const std::string header(bytes.substr(0, length));

  const std::string type = header_field(header, "descr", "['\"]([<>|=][a-zA-Z][0-9]{0,4})");
  const std::optional<Element> element =
      type.ends_with(untyped_pair) ? Element::bfloat16 : element_of(type[1], std::stoi("0" + type.substr(2)));
  if (!element) fail("it has the NumPy type {}, which Sylvite lacks", type);
  Ints shape;
  const std::string sizes = header_field(header, "shape", "\\(([0-9, ]*)\\)");
  const std::regex number("[0-9]+");
  for (std::sregex_iterator size(sizes.begin(), sizes.end(), number), end; size != end; ++size) {
    shape.push_back(parse_scalar(Element::int64, size->str()).as_integer());
  }
  const Tensor tensor = Tensor::copy_of(*element, shape, std::as_bytes(std::span(bytes.substr(length))));
  for (int64_t i = 0; type[0] == '>' && i < tensor.size(); ++i) std::reverse(tensor.address(i), tensor.address(i + 1));
  return header_field(header, "fortran_order", "(True|False)") == "True" ? from_fortran_order(tensor) : tensor;
}

std::string to_npy(const Tensor& tensor) {
  constexpr size_t prefix_bytes = 10;
  constexpr size_t header_alignment = 64;
  std::string header = formatted(
      "{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({}), }}",
      tensor.element() == Element::bfloat16 ? untyped_pair[0] : traits(tensor.element()).kind,
      byte_size(tensor.element()), joined(tensor.shape(), [](int64_t size) { return formatted("{},", size); }, " "));
  header += std::string(header_alignment - 1 - ((prefix_bytes + header.size()) % header_alignment), ' ') + "\n";
  const std::string version_and_length{1, 0, static_cast<char>(header.size() % 256),
                                       static_cast<char>(header.size() / 256)};
  return std::string(magic).append(version_and_length).append(header).append(tensor.characters());
}

struct Archive : mz_zip_archive {
  Archive() : mz_zip_archive{} {}
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;
  ~Archive() { mz_zip_end(this); }

  void check(mz_bool succeeded, std::string_view action, const Path& path) {
    if (succeeded == 0)
      fail("cannot {} {} as .npz: {}", action, path.string(), mz_zip_get_error_string(mz_zip_get_last_error(this)));
  }
};

}  // namespace

NamedTensors read_npz(const Path& path) {
  Archive archive;
  archive.check(mz_zip_reader_init_file(&archive, path.c_str(), 0), "read", path);
  NamedTensors tensors;
  for (mz_uint entry = 0; entry < mz_zip_reader_get_num_files(&archive); ++entry) {
    mz_zip_archive_file_stat status;
    archive.check(mz_zip_reader_file_stat(&archive, entry, &status), "read", path);
    std::string name = status.m_filename;
    if (name.ends_with(extension)) name.resize(name.size() - extension.size());
    if (status.m_uncomp_size > size_limit) fail("{}: array {} is over the limit of 2 GiB", path.string(), quote(name));
    std::string bytes(status.m_uncomp_size, '\0');
    archive.check(mz_zip_reader_extract_to_mem(&archive, entry, bytes.data(), bytes.size(), 0), "read", path);
    try {
      tensors[name] = parse_npy(bytes);
    } catch (const Error& error) {
      fail("{}: array {}: {}", path.string(), quote(name), error.what());
    }
  }
  return tensors;
}

void write_npz(const Path& path, const NamedTensors& tensors) {
  replace_file(path, [&](const Path& staged) {
    Archive archive;
    archive.check(mz_zip_writer_init_file(&archive, staged.c_str(), 0), "write", path);
    for (const auto& [name, tensor] : tensors) {
      const std::string bytes = to_npy(tensor);
      const std::string entry = name + std::string(extension);
      archive.check(mz_zip_writer_add_mem(&archive, entry.c_str(), bytes.data(), bytes.size(), MZ_NO_COMPRESSION),
                    "write", path);
    }
    archive.check(mz_zip_writer_finalize_archive(&archive), "write", path);
  });
}

}  // namespace sylvite
