// The mean of two bright pixels comes out dark. Checked mode finds the sum that wrapped.

#include <reprise/reprise.hpp>

#include <cstdio>
#include <string_view>
#include <vector>

namespace rp = reprise;
using rp::u16, rp::u32, rp::u8, rp::Span, rp::Val;

const rp::Kernel blend{"blend", [](Span<const u8> a, Span<const u8> b, Span<u8> out) {
                         const Val<u32> i = rp::global_id();
                         out[i] = (a[i] + b[i]) / 2;
                       }};

const rp::Kernel mended_blend{"mended_blend", [](Span<const u8> a, Span<const u8> b, Span<u8> out) {
                                const Val<u32> i = rp::global_id();
                                out[i] = rp::cast<u8>((rp::cast<u16>(a[i]) + rp::cast<u16>(b[i])) / 2);
                              }};

std::vector<u8> run(const decltype(blend)& kernel, const rp::DeviceOptions& options) {
  const rp::Stream stream = rp::Device::open({}, options).stream();
  const rp::Buffer<u8> out = stream.alloc<u8>(2);
  stream.launch(kernel, rp::threads(2), stream.upload<u8>({10, 200}), stream.upload<u8>({30, 100}), out);
  return stream.read(out);
}

int main() {
  try {
    run(blend, {.checked = true});
    return 1;
  } catch (const rp::Error& error) {
    std::printf("%s\n", error.what());
    if (std::string_view(error.what()).find("u8 overflow: 200 + 100") == std::string_view::npos) return 1;
  }

  // With warnings the program goes on, and gets the result that it gets unchecked.
  if (run(blend, {.checked = true, .on_overflow = rp::OnOverflow::warn}) != std::vector<u8>{20, 22}) return 1;
  return run(mended_blend, {.checked = true}) == std::vector<u8>{20, 150} ? 0 : 1;
}
