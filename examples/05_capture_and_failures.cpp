// A capture window records code that was not written for recording. And when a kernel faults, all that was computed
// from its output says so when it is read, until it is computed again.

#include <reprise/primitives.hpp>
#include <reprise/reprise.hpp>

#include <cstdio>
#include <vector>

namespace rp = reprise;
using rp::f32, rp::u32, rp::Buffer, rp::Span;

const rp::Kernel look_up{"look_up", [](Span<const f32> table, Span<const u32> keys, Span<f32> out) {
                           out[rp::global_id()] = table[keys[rp::global_id()]];
                         }};

void total_price(const rp::Stream& stream, const Buffer<f32>& prices, const Buffer<u32>& basket,
                 const Buffer<f32>& total) {
  const Buffer<f32> items = stream.alloc<f32>(basket.size());
  stream.launch(look_up, rp::threads(basket.size()), prices, basket, items);
  rp::reduce(stream, items, total);
}

int main() {
  const rp::Stream stream = rp::Device::open().stream();
  const Buffer<f32> prices = stream.upload({1.5F, 2.0F, 10.0F});
  const Buffer<u32> basket = stream.upload({0U, 1U});
  const Buffer<f32> total = stream.alloc<f32>(1);

  stream.prepare_capture();
  total_price(stream, prices, basket, total);  // runs, and shows how much memory the window needs
  stream.begin_capture();
  total_price(stream, prices, basket, total);  // is recorded, and does not run
  const rp::Recording<> checkout = stream.end_capture();

  // A replay reads what its inputs hold then.
  const auto price_of = [&](u32 first, u32 second) {
    stream.write(basket, {first, second});
    stream.replay(checkout);
    return stream.read_value(total);
  };
  if (price_of(2, 1) != 12.0F) return 1;

  try {
    price_of(0, 7);  // there is no item 7
    return 1;
  } catch (const rp::Error& error) {
    std::printf("%s\n", error.what());
    if (error.code() != rp::ErrorCode::kernel_fault) return 1;
  }

  // The stream is still usable, and a good replay clears the mark.
  return price_of(0, 0) == 3.0F ? 0 : 1;
}
