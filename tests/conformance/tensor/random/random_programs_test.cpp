// Random programs with views, aliases and in-place updates, against plain host code. One generator chooses a program's
// ops and another its sizes, bounds and numbers, so each program meets the plans that it left with other words.

#include <cstdlib>
#include <random>

#include "conformance/tensor/random/host_tensor.hpp"
#include "conformance/tensor/tensor_test.hpp"

namespace reprise::test {
namespace {

using Point = HostTensor::Point;

constexpr std::size_t kMostElements = 600;
constexpr std::size_t kMostHandles = 5;

struct Both {
  Tensor device;
  HostTensor host;
};

class RandomProgram {
 public:
  RandomProgram(const Stream& stream, u32 program, u32 sizes) : stream_(stream), ops_(program), sizes_(sizes) {}

  void run(int steps) {
    for (int each = 0; each < 3; ++each) handles_.push_back(fresh());
    for (int each = 0; each < steps && !testing::Test::HasFailure(); ++each) step();
    while (!handles_.empty()) {
      check(handles_.back());
      handles_.pop_back();
    }
  }

 private:
  std::size_t choose(std::size_t bound) { return ops_() % bound; }
  i64 number(i64 bound) { return static_cast<i64>(sizes_() % static_cast<u64>(bound)); }

  static void check(const Both& both) {
    ASSERT_EQ(both.device.shape(), both.host.shape());
    ASSERT_EQ(both.device.to_vector<u32>(), both.host.values());
  }

  Both fresh() {
    constexpr i64 kSizes[] = {1, 2, 3, 4, 4, 6, 8, 8};
    Shape shape;
    for (std::size_t rank = 1 + choose(3); rank > 0; --rank) shape.push_back(kSizes[number(std::ssize(kSizes))]);
    const HostTensor host(shape, [&](const Point&) { return static_cast<u32>(sizes_()); });
    if (choose(4) != 0) return {tensor(stream_, host.values(), shape), host};
    const Buffer<u32> memory = stream_.alloc<u32>(host.values().size() + 1).slice(number(2), host.values().size());
    stream_.write(memory, host.values());
    return {tensor(stream_, memory, shape), host};
  }

  static Both sliced(Both x, std::size_t axis, i64 first, i64 count, i64 step) {
    Shape shape = x.host.shape();
    shape[axis] = count;
    const i64 end = first + (count - 1) * step + (step > 0 ? 1 : -1);
    const Slice range{first, end < 0 ? std::nullopt : std::optional(end), step};
    return {std::move(x.device).slice(static_cast<i64>(axis), range), x.host.view(shape, [&](Point point) {
              point[axis] = first + point[axis] * step;
              return point;
            })};
  }

  static Both swapped(Both x, std::size_t first, std::size_t second) {
    Shape shape = x.host.shape();
    std::swap(shape[first], shape[second]);
    return {swapaxes(std::move(x.device), static_cast<i64>(first), static_cast<i64>(second)),
            x.host.view(shape, [&](Point point) {
              std::swap(point[first], point[second]);
              return point;
            })};
  }

  static Both reshaped(Both x, const Shape& shape) {
    return {std::move(x.device).reshape(shape), x.host.reshape(shape)};
  }

  /// A view of `x` that broadcasts to `shape`.
  Both fitted(Both x, const Shape& shape) {
    while (x.device.rank() > shape.size()) {
      const Shape rest = std::span(x.host.shape()).subspan(1);
      x = reshaped(sliced(std::move(x), 0, 0, 1, 1), rest);
    }
    for (std::size_t axis = 0; axis < x.device.rank(); ++axis) {
      const i64 has = x.host.shape()[axis];
      const i64 wanted = shape[shape.size() - x.device.rank() + axis];
      const i64 count = has >= wanted ? wanted : 1;
      if (has != count) x = sliced(std::move(x), axis, number(has - count + 1), count, 1);
    }
    return x;
  }

  Both viewed(Both x) {
    const Shape shape = x.host.shape();
    const std::size_t axis = choose(shape.size());
    const auto count = static_cast<i64>(x.device.size());
    switch (choose(6)) {
      case 0: return swapped(std::move(x), axis, choose(shape.size()));
      case 1: return reshaped(std::move(x), {count});
      case 2: {
        i64 outer = 2 + number(3);
        while (count % outer != 0) --outer;
        return reshaped(std::move(x), {outer, count / outer});
      }
      case 3: {
        if (shape.size() > 3 || 2 * x.device.size() > kMostElements) return x;
        Shape wider(2);
        for (const i64 size : shape) wider.push_back(size);
        return {std::move(x.device).broadcast_to(wider), x.host.view(wider, [](Point point) { return point; })};
      }
      default: {
        const i64 step = 1 + static_cast<i64>(choose(3) / 2);
        const i64 most = (shape[axis] - 1) / step + 1;
        const i64 length = most - number((most + 1) / 2);
        const i64 first = number(shape[axis] - (length - 1) * step);
        if (choose(3) == 0) return sliced(std::move(x), axis, first + (length - 1) * step, length, -step);
        return sliced(std::move(x), axis, first, length, step);
      }
    }
  }

  Both reduced(Both x) {
    const std::size_t axis = choose(x.device.rank());
    if (choose(2) == 0) return {sum(std::move(x.device), axis, {true}), x.host.reduce(axis, std::plus())};
    return {max(std::move(x.device), axis, {true}), x.host.reduce(axis, [](u32 a, u32 b) { return std::max(a, b); })};
  }

  Both combined(Both a, Both b) {
    b = fitted(std::move(b), a.host.shape());
    const bool adds = choose(2) == 0;
    const HostTensor host(a.host.shape(), [&](const Point& at) {
      return adds ? a.host.at(at) + b.host.at(at) : a.host.at(at) ^ b.host.at(at);
    });
    return {(adds ? add : bitwise_xor)(std::move(a.device), std::move(b.device)), host};
  }

  Both gathered(Both x, Both by) {
    const std::size_t axis = choose(x.device.rank());
    const Shape shape = x.host.shape();
    by = fitted(std::move(by), shape);
    const HostTensor host(shape, [&](Point at) {
      at[axis] = by.host.at(at) % shape[axis];
      return x.host.at(at);
    });
    return {take_along_axis(std::move(x.device), (std::move(by.device) % shape[axis]).broadcast_to(shape),
                            static_cast<i64>(axis)),
            host};
  }

  Both multiplied(Both a, Both b) {
    const i64 inner = a.device.shape(-1);
    const i64 columns = b.device.shape(-1);
    if (a.device.size() / inner * columns > kMostElements) return a;
    b = fitted(std::move(b), {inner, columns});
    Shape shape = a.host.shape();
    shape[shape.size() - 1] = columns;
    const HostTensor host(shape, [&](Point at) {
      const i64 column = at.back();
      u32 total = 0;
      for (at.back() = 0; at.back() < inner; ++at.back()) total += a.host.at(at) * b.host.at({at.back(), column});
      return total;
    });
    return {matmul(std::move(a.device), std::move(b.device).broadcast_to({inner, columns})), host};
  }

  Both joined(Both a, Both b) {
    const Shape shape = a.host.shape();
    const std::size_t axis = choose(shape.size());
    if (2 * a.device.size() > kMostElements) return a;
    b = fitted(std::move(b), shape);
    Shape longer = shape;
    longer[axis] *= 2;
    const HostTensor host(longer, [&](Point at) {
      const bool is_first = at[axis] < shape[axis];
      at[axis] %= shape[axis];
      return (is_first ? a : b).host.at(at);
    });
    return {concat({std::move(a.device), std::move(b.device).broadcast_to(shape)}, static_cast<i64>(axis)), host};
  }

  Both counted(const Shape& shape, std::size_t count) {
    u32 next = 0;
    return {arange(stream_, count, ScalarType::u32).reshape(shape),
            HostTensor(shape, [&](const Point&) { return next++; })};
  }

  /// Its operands are temporaries, so most of it is fused.
  Both expression(int depth) {
    if (depth == 0) return handles_[choose(handles_.size())];
    Both x = expression(depth - 1);
    const auto other = [&] { return expression(static_cast<int>(choose(depth))); };
    switch (choose(17)) {
      case 0:
      case 1: {
        const auto factor = static_cast<u32>(2 * number(3) + 1);
        return {std::move(x.device) * factor,
                HostTensor(x.host.shape(), [&](const Point& at) { return x.host.at(at) * factor; })};
      }
      case 2:
      case 3:
      case 4: return combined(std::move(x), other());
      case 5: return combined(x, viewed(x));
      case 6: return reduced(std::move(x));
      case 7:
      case 8: return combined(x, reduced(x));
      case 9: return gathered(std::move(x), other());
      case 10: return multiplied(std::move(x), other());
      case 11: return combined(counted(x.host.shape(), x.device.size()), x);
      case 12: return joined(std::move(x), other());
      default: return viewed(std::move(x));
    }
  }

  void assign() {
    Both target = handles_[choose(handles_.size())];
    if (choose(3) != 0) target = viewed(std::move(target));
    Both value = expression(static_cast<int>(choose(4)));
    value = choose(2) == 0 ? combined(target, std::move(value)) : fitted(std::move(value), target.host.shape());
    if (target.host.repeats_elements()) return;
    target.device.assign({}, std::move(value.device));
    target.host.assign(value.host);
  }

  void step() {
    const std::size_t choice = choose(12);
    if (choice == 0) return check(expression(static_cast<int>(choose(3))));
    if (choice < 5) return assign();
    Both result = expression(1 + static_cast<int>(choose(4)));
    if (handles_.size() < kMostHandles && choose(2) == 0) return handles_.push_back(std::move(result));
    handles_[choose(handles_.size())] = std::move(result);
  }

  const Stream& stream_;
  std::mt19937 ops_;
  std::mt19937 sizes_;
  std::vector<Both> handles_;
};

REPRISE_TENSOR_SUITE(RandomTensorPrograms);

u32 from_environment(const char* name, u32 otherwise) {
  const char* given = std::getenv(name);
  return given == nullptr ? otherwise : static_cast<u32>(std::stoul(given));
}

TEST_P(RandomTensorPrograms, GiveTheSameResultsFusedUnfusedAndOnTheHost) {
  // Every other back end spends its time compiling.
  const bool is_reference = GetParam() == "reference";
  const u32 first = from_environment("REPRISE_TENSOR_SEED", 0);
  const u32 programs = from_environment("REPRISE_TENSOR_PROGRAMS", is_reference ? 60 : 3);
  for (u32 program = first; program < first + programs; ++program) {
    for (u32 variant = 0; variant < (is_reference ? 6 : 2) && !HasFailure(); ++variant) {
      SCOPED_TRACE(testing::Message() << "program " << program << ", variant " << variant);
      set_tensor_options(stream(), {.fuse = variant != 0, .max_segment_ops = variant == 2 ? 7U : 1000U});
      RandomProgram(stream(), program, 8 * program + std::max(variant, 1U)).run(is_reference ? 10 : 6);
    }
  }
}

}  // namespace
}  // namespace reprise::test
