// The very first launch of a process has delivered its one warning when `sync` returns, and the next has none. What it
// prints last must survive its exit. See run.sh.

#include <reprise/reprise.hpp>

#include <vector>

namespace rp = reprise;
using rp::i8, rp::Span, rp::Val;

int main() {
  const rp::Kernel add{"add", [](Span<i8> out, Val<i8> a) { out[0] = a + a; }};
  const rp::Kernel halve{"halve", [](Span<i8> out) { out[0] = out[0] / 2 + 1; }};
  const rp::Kernel show{"show", [](Span<const i8> out) { rp::print("result {}", out[0]); }};

  const rp::Stream stream = rp::Device::open({}, {.checked = true, .on_overflow = rp::OnOverflow::warn}).stream();
  std::vector<rp::Message> messages;
  stream.on_message([&](const rp::Message& message) { messages.push_back(message); });
  const rp::Buffer<i8> out = stream.alloc<i8>(1);
  stream.launch(add, rp::threads(1), out, 64);
  stream.sync();
  const std::vector<rp::Message> expected{
      {rp::MessageKind::warning, "i8 overflow: 64 + 64 in kernel \"add\" at first_message.cpp:12, invocation 0"}};
  if (messages != expected) return 1;

  stream.launch(halve, rp::threads(1), out);
  stream.sync();
  if (messages != expected) return 2;

  stream.on_message(nullptr);
  stream.launch(show, rp::threads(1), out);
  stream.sync();
  return 0;
}
