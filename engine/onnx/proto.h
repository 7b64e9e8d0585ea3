// The parts of an ONNX file that the importer reads. Field numbers are those of onnx.proto.
#pragma once

#include "engine/onnx/datum.h"
#include "engine/onnx/import.h"

namespace sylvite::onnx {

struct TensorProto {
  std::string name;
  int64_t data_type = 0;
  Tensor tensor;  ///< Not defined if Sylvite lacks the data type.
  Ints shape;     ///< For a narrow type, the tensor is a vector of packed bytes.
};

struct NodeProto;

struct ValueInfoProto {
  struct Size {
    std::optional<int64_t> number;
    std::string name;
  };
  std::string name;
  int64_t data_type = 0;  ///< Zero if it is not a tensor.
  std::optional<std::vector<Size>> shape;
};

struct GraphProto {
  std::vector<NodeProto> nodes;
  std::vector<TensorProto> initializers;
  std::vector<ValueInfoProto> inputs;
  std::vector<ValueInfoProto> outputs;
  bool has_sparse_initializer = false;
};

/// A single number or string is held as a list of one.
struct AttributeProto {
  std::string name;
  Ints integers;
  std::vector<double> reals;
  std::vector<std::string> strings;
  std::optional<TensorProto> tensor;
  std::optional<GraphProto> graph;
  std::string reference;  ///< In a function, the attribute of the call that this stands for.
};

struct NodeProto {
  std::string name;
  std::string op_type;
  std::string domain;
  std::string overload;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<AttributeProto> attributes;
};

/// Its body's inputs and outputs have only names.
struct FunctionProto {
  NodeProto declaration;  ///< The name, the domain, the overload, and the attributes that have defaults.
  GraphProto body;
};

struct ModelProto {
  int64_t opset = 0;
  bool has_other_opset = false;
  GraphProto graph;
  std::vector<FunctionProto> functions;
};

/// An error says whether the bytes are cut short, are a Git LFS pointer, or are something else.
ModelProto decode_model(std::string_view bytes, const ReadExternal& read_external);

/// An error that names the data type if Sylvite lacks it.
Element element_of_type(int64_t data_type, std::string_view role);
Datum constant_from(Graph& graph, const TensorProto& proto);

/// The integer types of fewer than 8 bits.
struct NarrowType {
  int bits;
  bool is_signed;
};
std::optional<NarrowType> narrow_type(int64_t data_type);

}  // namespace sylvite::onnx
