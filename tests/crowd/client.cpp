// One client of crowd_test.cpp:   crowd_client URL ROLE SEED
//
// It writes a line when it is in the midst of its role. `check` then verifies its results until its input ends, and the
// others go on until they are killed.

#include <poll.h>
#include <reprise/reprise.hpp>

#include <cstdio>
#include <random>

namespace {

namespace rp = reprise;
using rp::u32;
using Words = rp::Buffer<u32>;

constexpr u32 kFactor = 1664525;

const rp::Kernel scramble{"scramble", [](rp::Span<const u32> in, rp::Span<u32> out, rp::Val<u32> key) {
                            out[rp::global_id()] = in[rp::global_id()] * rp::constant(kFactor) + key;
                          }};

bool has_input_ended() {
  pollfd input{.fd = 0, .events = POLLIN};
  return poll(&input, 1, 0) > 0;
}

class Client {
 public:
  Client(const char* url, u32 seed)
      : device_(rp::Device::open(url, {.server_timeout = std::chrono::minutes(2)})), random_(seed) {}

  /// False at the first wrong result.
  bool check_a_round() {
    std::vector<u32> values(1 + random_() % 20'000);
    for (u32& value : values) value = random_();
    const u32 key = random_();
    const u32 turns = random_() % 4;
    const Words x = stream_.upload(values);
    stream_.replay(step_, x, key, turns);
    for (u32& value : values) {
      for (u32 turn = 0; turn < turns; ++turn) value = value * kFactor + key;
    }
    return stream_.read(x) == values;
  }

  [[noreturn]] void transfer() {
    std::vector<u32> values(4U << 20U);
    const Words x = stream_.upload(values);
    for (std::puts("transferring");; stream_.write(x, values)) stream_.read_into(x, std::span(values));
  }

  void replay() {
    stream_.replay(step_, stream_.upload(std::vector<u32>(1000)), 1, ~0U);
    stream_.flush();
    std::puts("replaying");
    stream_.sync();
  }

 private:
  rp::Device device_;
  rp::Stream stream_ = device_.stream();
  std::mt19937 random_;
  rp::Recording<Words, rp::Scalar<u32>, rp::Scalar<u32>> step_ =
      rp::record(device_, [](rp::Stream& s, Words x, rp::Scalar<u32> key, rp::Scalar<u32> turns) {
        const Words other = s.alloc<u32>(x.extent());
        s.repeat(turns, rp::swapping(x, other), [&] { s.launch(scramble, rp::threads(x.extent()), x, other, key); });
      });
};

}  // namespace

int main(int count, char** words) {
  if (count != 4) return 2;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  try {
    Client client(words[1], static_cast<u32>(std::stoul(words[3])));
    const std::string_view role = words[2];
    bool is_right = client.check_a_round();
    if (is_right && role == "transfer") client.transfer();
    if (is_right && role == "replay") client.replay();
    std::puts("checking");
    unsigned long rounds = 1;
    for (; is_right && !has_input_ended(); ++rounds) is_right = client.check_a_round();
    std::printf("%s %lu\n", is_right ? "right" : "wrong", rounds);
  } catch (const std::exception& error) {
    std::printf("failed: %s\n", error.what());
  }
}
