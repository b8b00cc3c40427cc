// Each group reverses its part of an array through shared memory. Without a barrier that works or fails by the luck of
// the schedule. Checked mode on the reference back end finds the race on any run.

#include <reprise/reprise.hpp>

#include <cstdio>
#include <string_view>
#include <vector>

namespace rp = reprise;
using rp::u32, rp::Span;

std::vector<u32> reverse(const rp::Device& device, bool has_barrier) {
  const auto body = [&](Span<u32> x) {
    const rp::Shared<u32> tile(4);
    tile[rp::local_id()] = x[rp::global_id()];
    if (has_barrier) rp::barrier();
    x[rp::global_id()] = tile[3 - rp::local_id()];
  };
  const rp::Stream stream = device.stream();
  const rp::Buffer<u32> x = stream.upload<u32>({1, 2, 3, 4});
  stream.launch(rp::Kernel("reverse", body, {.group_size = {4}}), rp::groups(1), x);
  return stream.read(x);
}

int main() {
  try {
    reverse(rp::Device::open("reference", {.checked = true}), false);
    return 1;
  } catch (const rp::Error& error) {
    std::printf("%s\n", error.what());
    if (std::string_view(error.what()).find("data race") == std::string_view::npos) return 1;
  }
  return reverse(rp::Device::open(), true) == std::vector<u32>{4, 3, 2, 1} ? 0 : 1;
}
