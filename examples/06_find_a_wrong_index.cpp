// An index out of range fails the launch and names its line. A print then shows how the index came about.

#include <reprise/reprise.hpp>

#include <cstdio>
#include <string_view>
#include <vector>

namespace rp = reprise;
using rp::f32, rp::u32, rp::Span, rp::Val;

auto transpose(bool is_mended) {
  return rp::Kernel{"transpose", [=](Span<const f32> in, Span<f32> out, Val<u32> rows, Val<u32> columns) {
                      const Val<u32> row = rp::global_id(0);
                      const Val<u32> column = rp::global_id(1);
                      const Val<u32> to = column * (is_mended ? rows : columns) + row;
                      rp::if_(to >= out.size(), [&] { rp::print("row {}, column {} goes to {}", row, column, to); });
                      out[to] = in[row * columns + column];
                    }};
}

int main() {
  const rp::Stream stream = rp::Device::open().stream();
  const rp::Buffer<f32> in = stream.upload({1.0F, 2.0F, 3.0F, 4.0F, 5.0F, 6.0F});
  const rp::Buffer<f32> out = stream.alloc<f32>(6);
  try {
    stream.launch(transpose(false), rp::threads(2, 3), in, out, 2, 3);
    stream.sync();
    return 1;
  } catch (const rp::Error& error) {
    std::printf("%s\n", error.what());
    if (std::string_view(error.what()).find("of argument 1 (size 6)") == std::string_view::npos) return 1;
  }

  stream.launch(transpose(true), rp::threads(2, 3), in, rp::overwrite(out), 2, 3);
  return stream.read(out) == std::vector<f32>{1, 4, 2, 5, 3, 6} ? 0 : 1;
}
