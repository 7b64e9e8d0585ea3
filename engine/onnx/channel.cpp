#include "engine/onnx/channel.h"

#include "engine/ir/format.h"
#include "engine/ops/core.h"

namespace sylvite::onnx {

using Kind = Datum::Kind;

Channel::Channel(Graph& graph, const Data& first) : graph_(graph) {
  for (const Datum& datum : first) {
    Lane& lane = lanes_.emplace_back(Lane{datum.kind});
    if (datum.kind != Kind::tensor) lane.form = item_form(datum);
    for (const Value part : datum.parts) {
      if (!part) fail("a value that it carries is missing");
      lane.parts.push_back({part.type()});
    }
  }
}

bool Channel::admit(Part& part, const Type& type) {
  if (type.element != part.type.element) fail("one value is both {} and {}", part.type, type);
  if (type.shape.size() != part.type.shape.size()) fail<RanksDiffer>("one value is both {} and {}", part.type, type);
  const size_t before = part.varying.size();
  for (int64_t axis = 0; axis < std::ssize(type.shape); ++axis) {
    if (type.shape[axis] != part.type.shape[axis]) part.varying.insert(axis);
  }
  if (before == 0 && !part.varying.empty()) part.stack = graph_.fresh_symbol("stack");
  return part.varying.size() > before;
}

bool Channel::admit(Lane& lane, const Datum& datum) {
  if ((lane.kind == Kind::tensor) != (datum.kind == Kind::tensor)) fail("one value is both a tensor and a sequence");
  bool changed = false;
  if (lane.kind == datum.kind && lane.parts.size() == datum.parts.size()) {
    for (size_t i = 0; i < lane.parts.size(); ++i) changed |= admit(lane.parts[i], datum.parts[i].type());
    return changed;
  }
  if (lane.kind == Kind::packed && !lane.parts[0].varying.empty() && !lane.parts[1].varying.empty()) return false;
  if (!lane.form) lane.form = item_form(datum);
  const auto [element, rank] = lane.form.value();
  lane.kind = Kind::packed;
  lane.parts = {{{element, {0}}, {0}, graph_.fresh_symbol("stack")},
                {{Element::int64, {0, rank}}, {0}, graph_.fresh_symbol("stack")}};
  return true;
}

bool Channel::admit(const Data& others) {
  if (others.size() != lanes_.size()) fail("it gives both {} and {}", counted(lanes_.size(), "value"), others.size());
  bool changed = false;
  for (size_t i = 0; i < lanes_.size(); ++i) changed |= admit(lanes_[i], others[i]);
  return changed;
}

Values Channel::send(const Data& data) const {
  Values values;
  for (size_t i = 0; i < lanes_.size(); ++i) {
    const Lane& lane = lanes_[i];
    const Datum datum = lane.kind == Kind::packed
                            ? packed(graph_, data[i], lane.form.value().first, lane.form.value().second)
                            : data[i];
    for (size_t j = 0; j < lane.parts.size(); ++j) {
      const Part& part = lane.parts[j];
      part.varying.empty() ? values.push_back(datum.parts[j]) : push(part.stack, datum.parts[j]);
      for (const int64_t axis : part.varying) values.push_back(dim_value(graph_, datum.parts[j].size(axis)));
    }
  }
  return values;
}

Data Channel::receive(std::span<const Value> values) const {
  Data data;
  auto next = values.begin();
  for (const Lane& lane : lanes_) {
    Datum& datum = data.emplace_back(lane.kind, Values{});
    for (const Part& part : lane.parts) {
      Type type = part.type;
      for (const int64_t axis : part.varying) type.shape[axis] = bind_size(*next++);
      datum.parts.push_back(part.varying.empty() ? *next++ : pop(graph_, part.stack, type));
    }
  }
  return data;
}

}  // namespace sylvite::onnx
