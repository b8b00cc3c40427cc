// Random recordings give the same bits, faults and messages with the passes and without.

#include <random>

#include "conformance/debugging/collected_messages.hpp"
#include "conformance/runtime/sample_kernels.hpp"
#include "runtime/recording/optimising.hpp"

namespace reprise::test {
namespace {

using detail::Optimising;
using In = Span<const u32>;
using Out = Span<u32>;
using Step = Kernel<In, Out, Val<u32>>;

/// Between 1 and 2, so that no NaN arises.
Val<f32> as_float(Val<u32> bits) { return bit_cast<f32>((bits & 0x7fffffU) | 0x3f800000U); }

// Each of these may have one buffer as `in` and `out`.
const Step kOwnSteps[] = {
    {"mix", [](In in, Out out, Val<u32> k) { out[global_id()] = in[global_id()] * 2654435761U + k; }},
    {"guarded",
     [](In in, Out out, Val<u32> k) {
       if_(global_id() >= out.size(), [] { return_(); });
       out[global_id()] = in[global_id()] ^ (k + local_id() + group_id() * group_count());
     },
     {.group_size = {32}}},
    {"product",
     [](In in, Out out, Val<u32> k) { out[global_id()] = bit_cast<u32>(as_float(in[global_id()]) * as_float(k)); }},
    {"affine",
     [](In in, Out out, Val<u32> k) {
       out[global_id()] = bit_cast<u32>(as_float(in[global_id()]) + as_float(k) * cast<f32>(global_id()));
     }},
    {"strict",
     [](In in, Out out, Val<u32> k) {
       out[global_id()] = bit_cast<u32>(as_float(in[global_id()]) * as_float(k) + 0.3F);
     },
     {.math = Math::strict}},
    {"search",
     [](In in, Out out, Val<u32> k) {
       Var<u32> total(in[global_id()]);
       for_(0, k % 5, [&](Val<u32> turn) {
         total += turn;
         if_(total % 3 == 0, [&] {
           out[global_id()] = total + 1;
           return_();
         });
       });
       out[global_id()] = total;
     }},
};

const Step kRotate{
    "rotate", [](In in, Out out, Val<u32> k) { out[global_id()] = in[(global_id() + 1 + k % 64) % in.size()] + 1; }};
const Step kSometimes{"sometimes", [](In in, Out out, Val<u32> k) {
                        if_((in[global_id()] + k) % 2 == 0, [&] { out[global_id()] += k; });
                      }};
const Step kTally{"tally", [](In in, Out out, Val<u32> k) { atomic_add(out[in[global_id()] % out.size()], k); }};
const Step kInGroup{"in_group",
                    [](In in, Out out, Val<u32> k) {
                      Shared<u32> tile(64);
                      tile[local_id()] = in.load_or(local_id(), 0);
                      barrier();
                      const Val<u32> total = subgroup_reduce(tile[63 - local_id()]);
                      if_(local_id() < out.size(), [&] { out[local_id()] += total + k; });
                    },
                    {.group_size = {64}}};

// All that may fault or print write one buffer, which puts them in order. One invocation of each does so.
const Step kShow{"show", [](In in, Out trail, Val<u32> k) {
                   trail[global_id()] += 1;
                   if_(global_id() == 0, [&] { print("{} {}", k, in[0]); });
                 }};
const Step kFollow{"follow", [](In in, Out trail, Val<u32> k) { trail[global_id()] += in[global_id()] + k; }};
const Step kInsist{"insist", [](In in, Out trail, Val<u32> k) {
                     trail[global_id()] += 1;
                     assert_((global_id() != 0) | (k % 4 != 0), "with {}", in[0]);
                   }};
const Kernel kSetCount{"set_count", [](In in, Out count) { count[0] = in[0] % (in.size() + 2); }};

/// Issues the same commands for the same seed.
class RandomCommands {
 public:
  RandomCommands(u64 seed, Stream& stream, std::vector<Buffer<u32>> given, Scalar<u32> number)
      : random_(seed),
        may_overlap_(seed % 3 == 0),
        may_fail_(seed % 4 == 1),
        stream_(stream),
        size_(given[0].extent()),
        number_(std::move(number)),
        trail_(fresh()),
        given_(given.size()),
        buffers_(std::move(given)) {
    for (int count = 0; count < 2; ++count) buffers_.push_back(fresh());
  }

  void issue_all() {
    for (u32 count = 2 + pick(4); count > 0; --count) issue(0);
    stream_.launch(kFollow, threads(size_), trail_, buffers_[0], 0U);
    stream_.launch(kFollow, threads(size_), buffers_.back(), buffers_[1], 0U);
  }

 private:
  using Pair = std::pair<Buffer<u32>, Buffer<u32>>;

  u32 pick(std::size_t choices) { return static_cast<u32>(random_() % choices); }
  Scalar<u32> any_number() { return pick(2) == 0 ? number_ : Scalar<u32>(pick(1000)); }

  Buffer<u32> fresh() {
    const Buffer<u32> buffer = stream_.alloc<u32>(size_);
    stream_.fill(buffer, pick(100));
    return buffer;
  }

  /// Two that have no bytes in common in any replay.
  Pair two_apart() {
    for (;;) {
      const u32 first = pick(buffers_.size());
      const u32 second = pick(buffers_.size());
      if (first != second && !(may_overlap_ && std::max(first, second) < given_)) {
        return {buffers_[first], buffers_[second]};
      }
    }
  }

  const Step& whole_step() { return pick(4) == 0 ? kRotate : kOwnSteps[pick(std::size(kOwnSteps))]; }

  void chain(const Pair& pair) {
    const Step* const steps[] = {&whole_step(), &whole_step()};
    const Scalar<u32> usual = any_number();
    const bool varies = pick(2) == 0;
    for (u32 turn = 0, turns = 1 + pick(5); turn < turns; ++turn) {
      stream_.launch(*steps[0], threads(size_), pair.first, pair.second, varies ? any_number() : usual);
      stream_.launch(*steps[1], threads(size_), pair.second, pair.first, varies ? turn : 7U);
    }
  }

  void through_temporaries(const Pair& pair) {
    Buffer<u32> last = pair.first;
    for (u32 count = 1 + pick(3); count > 0; --count) {
      const Buffer<u32> next = stream_.alloc<u32>(size_);
      const Step& step = whole_step();
      stream_.launch(step, threads(size_), last, next, any_number());
      last = next;
    }
    if (pick(4) != 0) stream_.copy(last, pair.second);
  }

  void counted_on_device(const Pair& pair) {
    const Buffer<u32> count = stream_.alloc<u32>(1);
    stream_.launch(kSetCount, threads(1), pair.first, count);
    for (u32 left = 1 + pick(2); left > 0; --left) {
      stream_.launch(kOwnSteps[0], threads(count, size_), pair.second, pair.second, any_number());
    }
  }

  void fail_perhaps(const Buffer<u32>& in) {
    if (pick(2) == 0) return stream_.launch(kInsist, threads(size_), in, trail_, any_number());
    stream_.launch(kFollow, threads(size_), in.slice(0, size_ - Scalar<u64>(number_ % 2U)), trail_, 1U);
  }

  void loop(const Pair& pair, u32 depth) {
    const bool swaps = pick(2) == 0 && !may_overlap_;
    const Swapping swapped = swaps ? swapping(pair.first, pair.second) : Swapping();
    const auto body = [&] {
      if (pick(2) == 0) issue(depth + 1);
      stream_.launch(whole_step(), threads(size_), pair.first, pair.second, 3U);
    };
    if (pick(2) == 0) return stream_.repeat(any_number() % 4U, swapped, body);
    const Buffer<u32> flag = stream_.alloc<u32>(1);
    stream_.fill(flag, any_number() % 5U);
    const Buffer<u32> turns = stream_.repeat_while(
        flag, 3, swapped,
        [&] {
          body();
          stream_.launch(decrement, threads(1), flag);
          stream_.launch(increment, threads(1), trail_);
        },
        may_fail_ ? AtCap::fail : AtCap::stop);
    stream_.launch(kFollow, threads(1), turns, trail_, 0U);
  }

  void issue(u32 depth) {
    const Pair pair = two_apart();
    const auto& [in, out] = pair;
    if (may_fail_ && pick(2) == 0) fail_perhaps(in);
    switch (pick(depth < 2 ? 11 : 9)) {
      case 0:
      case 1: return chain(pair);
      case 2: return through_temporaries(pair);
      case 3: return counted_on_device(pair);
      case 4: return stream_.launch(kShow, threads(size_), in, trail_, any_number());
      case 5: return stream_.launch(kSometimes, threads(size_), in, out, any_number());
      case 6: return stream_.launch(kTally, threads(size_), in, out, any_number());
      case 7: return stream_.launch(kInGroup, groups(1), in, out, any_number());
      case 8: {
        const Buffer<u32> half = out.slice(size_ / 2U, size_ - size_ / 2U);
        return stream_.launch(kOwnSteps[pick(std::size(kOwnSteps))], threads(half.extent()), half, half, 5U);
      }
      default: return loop(pair, depth);
    }
  }

  std::mt19937_64 random_;
  const bool may_overlap_;
  const bool may_fail_;
  Stream& stream_;
  const Scalar<u64> size_;
  const Scalar<u32> number_;
  const Buffer<u32> trail_;
  const std::size_t given_;
  std::vector<Buffer<u32>> buffers_;
};

using Random = Recording<Buffer<u32>, Buffer<u32>, Buffer<u32>, Scalar<u32>>;

Random record_random(const Device& device, u64 seed, Optimising optimising) {
  const detail::ScopedOptimising scope(optimising);
  return record(device, [&](Stream& stream, Buffer<u32> a, Buffer<u32> b, Buffer<u32> c, Scalar<u32> number) {
    RandomCommands(seed, stream, {a, b, c}, number).issue_all();
  });
}

struct Outcome {
  Values values;
  std::string failure;
  Texts messages;
};

/// The arguments start `spacing` elements apart in one buffer.
Outcome replay(const Stream& stream, const Random& recording, u32 size, u32 spacing, u32 number) {
  const CollectedMessages messages(stream);
  const Buffer<u32> all = stream.upload(counting(size + 2 * spacing));
  stream.replay(recording, all.slice(0, size), all.slice(spacing, size), all.slice(2 * spacing, size), number);
  Outcome outcome;
  try {
    outcome.values = stream.read(all);
  } catch (const Error& error) {
    outcome.failure = error.what();
  }
  outcome.messages = messages.after_sync();
  return outcome;
}

REPRISE_CONFORMANCE_SUITE(RandomRecordings);

TEST_P(RandomRecordings, AreTheSameOptimisedAndNot) {
  constexpr u32 kSizes[] = {2, 37, 64, 64, 200, 700, 1100};
  const u64 first = setting("REPRISE_RECORDINGS_SEED", 0);
  const u64 count = setting("REPRISE_RECORDINGS", GetParam() == "reference" ? 60 : 4);
  // A server optimises by its own environment, so it is held against the same back end here.
  const Device local = Device::open(GetParam().substr(GetParam().rfind('/') + 1));
  for (u64 seed = first; seed < first + count; ++seed) {
    const Random plain = record_random(local, seed, Optimising::never);
    const Random optimised = record_random(device(), seed, Optimising::everywhere);
    std::mt19937_64 random(seed);
    for (int run = 0; run < 2; ++run) {
      const u32 size = kSizes[random() % std::size(kSizes)];
      const u32 spacing = seed % 3 == 0 ? static_cast<u32>(random() % 3) * size / 2 : size;
      const auto number = static_cast<u32>(random());
      const Outcome expected = replay(local.new_stream(), plain, size, spacing, number);
      const Outcome outcome = replay(stream(), optimised, size, spacing, number);
      const std::string explanation = optimised.explain();
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", size " << size << "\n" << explanation);
      ASSERT_THAT(explanation, testing::Not(HasSubstr("failed")));
      ASSERT_EQ(outcome.failure, expected.failure);
      ASSERT_EQ(outcome.messages, expected.messages);
      ASSERT_EQ(outcome.values, expected.values);
    }
  }
}

}  // namespace
}  // namespace reprise::test
