#include "conformance/tensor/random/host_tensor.hpp"

#include <set>

namespace reprise::test {
namespace {

using Point = HostTensor::Point;

std::vector<Point> points_of(const Shape& shape) {
  std::vector<Point> points{{}};
  for (const i64 size : shape) {
    std::vector<Point> longer;
    for (const Point& point : points) {
      for (i64 at = 0; at < size; ++at) longer.emplace_back(point).push_back(at);
    }
    points = std::move(longer);
  }
  return points;
}

std::size_t flat(const Shape& shape, const Point& point) {
  i64 position = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    position = position * shape[axis] + (shape[axis] == 1 ? 0 : point[point.size() - shape.size() + axis]);
  }
  return static_cast<std::size_t>(position);
}

}  // namespace

HostTensor::HostTensor(const Shape& shape, const std::function<u32(const Point&)>& element)
    : shape_(shape), elements_(std::make_shared<std::vector<u32>>()) {
  for (const Point& point : points_of(shape)) {
    positions_.push_back(elements_->size());
    elements_->push_back(element(point));
  }
}

std::vector<u32> HostTensor::values() const {
  std::vector<u32> values;
  values.reserve(positions_.size());
  for (const std::size_t position : positions_) values.push_back((*elements_)[position]);
  return values;
}

u32& HostTensor::at(const Point& point) const { return (*elements_)[positions_[flat(shape_, point)]]; }

bool HostTensor::repeats_elements() const {
  return std::set(positions_.begin(), positions_.end()).size() < positions_.size();
}

HostTensor HostTensor::view(const Shape& shape, const std::function<Point(Point)>& source) const {
  HostTensor viewed = *this;
  viewed.shape_ = shape;
  viewed.positions_.clear();
  for (const Point& point : points_of(shape)) viewed.positions_.push_back(positions_[flat(shape_, source(point))]);
  return viewed;
}

HostTensor HostTensor::reshape(const Shape& shape) const {
  HostTensor reshaped = *this;
  reshaped.shape_ = shape;
  for (const Point& point : points_of(shape)) {
    std::size_t by_strides = positions_[0];
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      Point step(shape.size());
      step[axis] = 1;
      by_strides += static_cast<std::size_t>(point[axis]) * (positions_[flat(shape, step)] - positions_[0]);
    }
    if (by_strides != positions_[flat(shape, point)])
      return {shape, [&](const Point& each) { return reshaped.at(each); }};
  }
  return reshaped;
}

HostTensor HostTensor::reduce(std::size_t axis, const Combine& combine) const {
  Shape kept = shape_;
  kept[axis] = 1;
  return {kept, [&](Point point) {
            u32 total = at(point);
            while (++point[axis] < shape_[axis]) total = combine(total, at(point));
            return total;
          }};
}

void HostTensor::assign(const HostTensor& value) const {
  const HostTensor before(shape_, [&](const Point& point) { return value.at(point); });
  for (const Point& point : points_of(shape_)) at(point) = before.at(point);
}

}  // namespace reprise::test
