#include "engine/onnx/datum.h"

#include "engine/ir/format.h"
#include "engine/ops/shape.h"

namespace sylvite::onnx {

Value Datum::tensor() const {
  if (kind != Kind::tensor) fail<Unsupported>("a sequence stands where Sylvite needs a tensor");
  return parts[0];
}

Values tensors_of(const Data& data) {
  Values values;
  for (const Datum& datum : data) values.push_back(datum.tensor());
  return values;
}

std::optional<std::pair<Element, int64_t>> item_form(const Datum& sequence) {
  if (sequence.kind == Datum::Kind::tensor) fail("a tensor stands where a sequence belongs");
  const Values& parts = sequence.parts;
  if (parts.empty()) return std::nullopt;
  return std::pair(parts[0].element(), sequence.kind == Datum::Kind::list ? parts[0].rank() : parts[1].size(1).value());
}

Datum packed(Graph& graph, const Datum& sequence, Element element, int64_t rank) {
  const auto need_form = [&](const Datum& items) {
    if (item_form(items) != std::pair(element, rank)) {
      fail<Unsupported>("the items of a sequence that changes at run time must agree in type and rank");
    }
  };
  if (sequence.kind == Datum::Kind::packed) {
    need_form(sequence);
    return sequence;
  }
  Values elements{zeros(graph, {element, {0}})};
  Values shapes{zeros(graph, {Element::int64, {0, rank}})};
  for (const Value item : sequence.parts) {
    need_form({Datum::Kind::list, {item}});
    elements.push_back(flatten_all(item));
    shapes.push_back(reshape(shape_of(item), {1, rank}));
  }
  return {Datum::Kind::packed, {concat(elements, 0), concat(shapes, 0)}};
}

}  // namespace sylvite::onnx
