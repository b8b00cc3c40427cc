// Sparks fly, bounce and burn out. Only the device knows how many are left, and each step launches just that many
// threads. The step's parameters are one struct, which may differ at each replay.

#include <reprise/reprise.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <utility>
#include <vector>

namespace rp = reprise;
using rp::f32, rp::u32, rp::Buffer, rp::Span, rp::Val, rp::Var;
using Vec2 = rp::Vec<f32, 2>;

struct Spark {
  Vec2 position;
  Vec2 velocity;
  f32 seconds_left;
};

struct Physics {
  Vec2 acceleration;
  f32 dt;
  f32 bounciness;
};

const rp::Kernel advance{
    "advance", [](Val<Physics> physics, Span<const Spark> sparks, Span<Spark> survivors, Span<u32> survivor_count) {
      const Val<f32> dt = physics.get(&Physics::dt);
      Var<Spark> spark = sparks[rp::global_id()];
      spark.get(&Spark::seconds_left) -= dt;
      rp::if_(spark.get(&Spark::seconds_left) <= 0, [] { rp::return_(); });

      spark.get(&Spark::velocity) += physics.get(&Physics::acceleration) * dt;
      spark.get(&Spark::position) += spark.get(&Spark::velocity) * dt;
      rp::if_(spark.get(&Spark::position)[1] < 0, [&] {
        spark.get(&Spark::position)[1] = 0;
        spark.get(&Spark::velocity)[1] *= -physics.get(&Physics::bounciness);
      });
      survivors[rp::atomic_add(survivor_count[0], 1)] = spark;
    }};

int main() {
  constexpr u32 kSparks = 1024;
  constexpr u32 kSteps = 48;
  constexpr f32 kDt = 1.0F / 64;
  std::vector<Spark> start;
  for (u32 i = 1; i <= kSparks; ++i) {
    const f32 part = static_cast<f32>(i) / kSparks;
    start.push_back({.position = {0, 0.25F}, .velocity = {part, 2 * part - 1}, .seconds_left = part});
  }

  const rp::Device device = rp::Device::open();
  const rp::Stream stream = device.stream();
  Buffer<Spark> sparks = stream.upload(start);
  Buffer<Spark> spare = stream.alloc<Spark>(kSparks);
  const Buffer<u32> count = stream.upload({kSparks});

  // `count` is captured, so it is the same buffer at every replay.
  const auto step =
      rp::record(device, [&](rp::Stream& s, rp::Scalar<Physics> physics, Buffer<const Spark> from, Buffer<Spark> to) {
        const Buffer<u32> survivor_count = s.alloc<u32>(1);
        s.fill(survivor_count, 0U);
        s.launch(advance, rp::threads(count, from.extent()), physics, from, to, survivor_count);
        s.copy(survivor_count, count);
      });

  f32 wind_speed = 0;
  for (u32 turn = 0; turn < kSteps; ++turn) {
    const f32 gust = std::sin(static_cast<f32>(turn) / 8);
    stream.replay(step, Physics{.acceleration = {gust, -9.8F}, .dt = kDt, .bounciness = 0.5F}, sparks, spare);
    std::swap(sparks, spare);
    wind_speed += gust * kDt;
  }

  // The host waits here for the first time. After 3/4 of a second, the quarter that burns longest is left.
  const std::vector<Spark> left = stream.read(sparks.slice(0, stream.read_value(count)));
  std::printf("%zu of %u sparks are left\n", left.size(), kSparks);
  const auto is_right = [&](const Spark& spark) {
    const f32 first_speed = spark.seconds_left + kSteps * kDt;
    return spark.position[1] >= 0 && std::abs(spark.velocity[0] - first_speed - wind_speed) < 1e-4F;
  };
  return left.size() == kSparks / 4 && std::ranges::all_of(left, is_right) ? 0 : 1;
}
