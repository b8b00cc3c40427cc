// A communicator of two ranks on one machine.

#include <reprise/collective.hpp>

#include "expect.hpp"

namespace {

using rp::Buffer, rp::u32;

void two_ranks(const rp::Stream&) {
  const rp::Communicator ranks(
      rp::CommunicatorOptions{.device = "reference", .device_options = {}, .transport = rp::Transport::mpi});
  expect(ranks.size() == 2 && ranks.local_rank() == ranks.rank() && ranks.transport() != rp::Transport::nccl);
  const rp::Stream stream = ranks.device().stream();
  const u32 rank = ranks.rank();
  const u32 other = 1 - rank;
  const Buffer<u32> own = stream.upload({rank + 1, rank + 11});
  const Buffer<u32> out = stream.alloc<u32>(2);

  ranks.all_reduce(stream, own, out);
  expect(are(stream.read(out), {3, 23}));
  ranks.reduce_scatter(stream, own, out.slice(0, 1), rp::Combine::max);
  expect(stream.read_value(out) == 10 * rank + 2);
  ranks.all_gather(stream, own.slice(0, 1), out);
  expect(are(stream.read(out), {1, 2}));
  ranks.all_to_all(stream, own, out);
  expect(are(stream.read(out), {10.0 * rank + 1, 10.0 * rank + 2}));
  ranks.broadcast(stream, out, 1);
  expect(are(stream.read(out), {11, 12}));
  ranks.exchange(stream, {rp::Parcel{.buffer = own, .rank = other}}, {{out, other}});
  expect(stream.read_value(out) == other + 1);
  if (rank == 0) {
    ranks.send(stream, own, 1);
  } else {
    ranks.receive(stream, own, 0);
  }
  expect(are(stream.read(own), {1, 11}));
  const rp::Traffic traffic = ranks.traffic();
  expect(traffic.bytes_sent > 0 && traffic.bytes_received > 0);
}

}  // namespace

int main() { return run({two_ranks}); }
