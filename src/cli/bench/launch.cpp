// The cost of launching: chains of tiny kernels, each of which needs the result of the one before.

#include <fmt/core.h>
#include <reprise/reprise.hpp>

#include <algorithm>
#include <array>
#include <functional>
#include <string>
#include <utility>

#include "base/driver_clock.hpp"
#include "cli/bench/benchmark.hpp"
#include "runtime/recording/optimising.hpp"

namespace reprise::cli {
namespace {

constexpr u32 kLaunches = 150;
constexpr u32 kWidth = 64;
constexpr u32 kLargeWidth = 65536;

using detail::Optimising;
using Add = Kernel<Span<const f32>, Span<f32>, Val<f32>>;

Add make_add() {
  return {"add",
          [](Span<const f32> in, Span<f32> out, Val<f32> amount) { out[global_id()] = in[global_id()] + amount; },
          {.group_size = {kWidth}}};
}

/// Adds `amount` to the mean of each element's neighbours on a ring.
Add make_smooth(u32 group_size) {
  return {"smooth",
          [](Span<const f32> in, Span<f32> out, Val<f32> amount) {
            const Val<u32> i = global_id();
            const Val<u32> last = in.size() - 1;
            out[i] = (in[select(i == 0, last, i - 1)] + in[select(i == last, 0, i + 1)]) * 0.5F + amount;
          },
          {.group_size = {group_size}}};
}

/// Adds `amount` to each element of `a`, an even number of times.
void chain(const Stream& stream, const Add& add, u32 launches, const Grid& grid, const Buffer<f32>& a,
           const Buffer<f32>& b, const Scalar<f32>& amount) {
  for (u32 done = 0; done < launches; done += 2) {
    stream.launch(add, grid, a, b, amount);
    stream.launch(add, grid, b, a, amount);
  }
}

/// Two sets of buffers that take turns, with a new amount each time, and the sums that they should hold.
class Turns {
 public:
  Turns(const Stream& stream, u32 launches, u32 width = kWidth) : stream_(stream), launches_(launches) {
    for (Set& set : sets_) set = {stream.upload(std::vector<f32>(width)), stream.alloc<f32>(width)};
  }

  template <class Run>
  void next(const Run& run) {
    Set& set = sets_[turn_ % 2];
    // Small whole numbers keep every sum exact.
    const auto amount = static_cast<f32>(1 + turn_++ % 3);
    run(set.a, set.b, amount);
    set.sum += amount * static_cast<f32>(launches_);
  }

  void check() const {
    for (const Set& set : sets_) {
      require_result(stream_.read(set.a) == std::vector<f32>(set.a.size(), set.sum), "the sums of a chain of launches");
    }
  }

 private:
  struct Set {
    Buffer<f32> a, b;
    f32 sum = 0;
  };

  Stream stream_;
  u32 launches_;
  std::array<Set, 2> sets_;
  u32 turn_ = 0;
};

template <class Run>
double chain_us(const Stream& stream, int runs, const Run& run, u32 width = kWidth) {
  Turns turns(stream, kLaunches, width);
  const double time = median_us(runs, [&] {
    turns.next(run);
    stream.sync();
  });
  turns.check();
  return time;
}

/// A callable that replays a chain. With `is_sized`, its launches take their count from the buffers.
auto replayer(const Stream& stream, const Add& add, u32 launches, Optimising optimising, bool is_sized = true) {
  const detail::ScopedOptimising scope(optimising);
  auto recording = record(stream.device(), [&](Stream& recorder, Buffer<f32> a, Buffer<f32> b, Scalar<f32> amount) {
    chain(recorder, add, launches, is_sized ? threads(a.extent()) : threads(kWidth), a, b, amount);
  });
  return [=](const Buffer<f32>& a, const Buffer<f32>& b, f32 amount) { stream.replay(recording, a, b, amount); };
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// The time that issuing a chain to an idle device takes, and the part of it that is outside the driver.
class HostTimes {
 public:
  using Issue = std::function<void(const Buffer<f32>&, const Buffer<f32>&, f32)>;

  HostTimes(std::string name, const Stream& stream, u32 launches, Issue issue)
      : name_(std::move(name)), stream_(stream), turns_(stream, launches), issue_(std::move(issue)) {}

  void measure_once() {
    using Microseconds = std::chrono::duration<double, std::micro>;
    const detail::DriverClock in_driver;
    const auto start = std::chrono::steady_clock::now();
    turns_.next(issue_);
    const std::chrono::nanoseconds taken = std::chrono::steady_clock::now() - start;
    whole_.push_back(Microseconds(taken).count());
    own_.push_back(Microseconds(taken - in_driver.elapsed()).count());
    stream_.sync();
  }

  void add_to(Figures& figures) const {
    turns_.check();
    figures.push_back({fmt::format("host_{}", name_), median(whole_), "us"});
    figures.push_back({fmt::format("own_{}", name_), median(own_), "us"});
  }

 private:
  std::string name_;
  Stream stream_;
  Turns turns_;
  Issue issue_;
  std::vector<double> whole_;
  std::vector<double> own_;
};

/// Short and long replays take turns, so that a slow spell of the host falls on both. A core is slower after a longer
/// wait, so each follows the same one.
void add_host_times_of_replays(Figures& figures, const Stream& stream, const Add& add, int runs) {
  std::vector<HostTimes> replays;
  for (const u32 launches : {kLaunches, 10 * kLaunches}) {
    replays.emplace_back(std::to_string(launches), stream, launches,
                         replayer(stream, add, launches, Optimising::never));
    replays.emplace_back(fmt::format("{}_optimised", launches), stream, launches,
                         replayer(stream, add, launches, Optimising::at_once));
  }
  Turns other_turns(stream, 10 * kLaunches);
  const auto other_chain = replayer(stream, add, 10 * kLaunches, Optimising::never);
  for (int run = 0; run < runs; ++run) {
    for (HostTimes& replay : replays) {
      other_turns.next(other_chain);
      stream.sync();
      replay.measure_once();
    }
  }
  for (const HostTimes& replay : replays) replay.add_to(figures);
}

double read_value_us(const Stream& stream, const Add& add, int runs) {
  const Buffer<f32> in = stream.upload(std::vector<f32>(kWidth, 1));
  const Buffer<f32> out = stream.alloc<f32>(kWidth);
  f32 amount = 0;
  return median_us(runs, [&] {
    stream.launch(add, threads(kWidth), in, out, ++amount);
    require_result(stream.read_value(out) == amount + 1, "a value read after a launch");
  });
}

double loop_turn_us(const Stream& stream, const Add& add, int runs, Optimising optimising) {
  const detail::ScopedOptimising scope(optimising);
  const auto loop = record(stream.device(), [&](Stream& recorder, Buffer<f32> a, Buffer<f32> b, Scalar<f32> amount) {
    recorder.repeat(kLaunches / 2, [&] { chain(recorder, add, 2, threads(kWidth), a, b, amount); });
  });
  const auto replay = [&](const Buffer<f32>& a, const Buffer<f32>& b, f32 amount) {
    stream.replay(loop, a, b, amount);
  };
  return chain_us(stream, runs, replay) * 2 / kLaunches;
}

}  // namespace

Figures run_launch(const Device& device) {
  const bool is_software = device.info().kind == DeviceKind::software;
  const int runs = is_software ? 3 : 200;
  const Stream stream = device.new_stream();
  const Add add = make_add();
  const auto eager = [&](const Buffer<f32>& a, const Buffer<f32>& b, f32 amount) {
    chain(stream, add, kLaunches, threads(kWidth), a, b, amount);
  };
  Figures figures{{"eager", chain_us(stream, runs, eager), "us"}};
  // The plan is the one that a hot recording gets, without the replays that would pass while it compiles.
  for (const Optimising optimising : {Optimising::at_once, Optimising::never}) {
    const auto add_figure = [&](const std::string& name, double time) {
      figures.push_back({optimising == Optimising::never ? name + "_unoptimised" : name, time, "us"});
    };
    const auto replay_us = [&](const Add& kernel, u32 width, bool is_sized) {
      return chain_us(stream, runs, replayer(stream, kernel, kLaunches, optimising, is_sized), width);
    };
    add_figure("replay", replay_us(add, kWidth, true));
    add_figure("replay_fixed_size", replay_us(add, kWidth, false));
    add_figure("neighbours_64", replay_us(make_smooth(kWidth), kWidth, true));
    // An interpreter would take minutes.
    if (!is_software) add_figure("neighbours_65536", replay_us(make_smooth(256), kLargeWidth, true));
    add_figure("loop_turn", loop_turn_us(stream, add, runs, optimising));
  }
  HostTimes eager_times("eager", stream, kLaunches, eager);
  for (int run = 0; run < runs; ++run) eager_times.measure_once();
  eager_times.add_to(figures);
  add_host_times_of_replays(figures, stream, add, runs);
  figures.push_back({"read_value", read_value_us(stream, add, 5 * runs), "us"});
  return figures;
}

}  // namespace reprise::cli
