// The calls that all ranks make together.

#include <fmt/core.h>

#include "collective/cargo.hpp"
#include "collective/communicator_state.hpp"
#include "collective/nccl_carrier.hpp"
#include "collective/refusals.hpp"

namespace reprise {
namespace collective {
namespace {

using detail::CommunicatorState;

bool combines(Call call) { return call == Call::all_reduce || call == Call::reduce_scatter; }

/// Throws unless the buffers suit each other and the call. Gives `Intent::count`.
u64 check_shapes(const Intent& intent, u64 ranks, const AnyBuffer& from, const AnyBuffer& to) {
  const ElementType type = from.type();
  if (to.type() != type) throw bad("`to`", "a buffer of " + to_string(type), "one of " + to_string(to.type()));
  if (combines(intent.call) && (type.scalar == ScalarType::boolean || type.scalar == ScalarType::structure)) {
    throw bad("`from`", "a buffer of numbers", "one of " + to_string(type));
  }
  if (intent.combine > Combine::bit_xor || (intent.combine >= Combine::bit_and && type.scalar >= ScalarType::f16)) {
    throw bad("`combine`", "one for " + to_string(type), name_of(intent.combine));
  }
  if (intent.root >= ranks) throw bad("`root`", fmt::format("less than {}", ranks), std::to_string(intent.root));
  const bool is_divided = intent.call == Call::reduce_scatter || intent.call == Call::all_to_all;
  if (is_divided && from.size() % ranks != 0) {
    throw bad("the size of `from`", fmt::format("a multiple of the {} ranks", ranks), std::to_string(from.size()));
  }
  const u64 wanted = intent.call == Call::all_gather       ? from.size() * ranks
                     : intent.call == Call::reduce_scatter ? from.size() / ranks
                                                           : from.size();
  if (to.size() != wanted) throw bad("the size of `to`", std::to_string(wanted), std::to_string(to.size()));
  return std::min(from.size(), to.size());
}

Traffic least_traffic(const Intent& intent, u64 rank, u64 ranks) {
  const u64 size_bytes = intent.count * intent.type.size_bytes;
  if (intent.call == Call::broadcast) {
    return rank == intent.root ? Traffic{.bytes_sent = ranks > 1 ? size_bytes : 0}
                               : Traffic{.bytes_received = size_bytes};
  }
  const u64 each_way = intent.call == Call::all_reduce   ? 2 * size_bytes * (ranks - 1) / ranks
                       : intent.call == Call::all_to_all ? size_bytes * (ranks - 1) / ranks
                                                         : size_bytes * (ranks - 1);
  return {each_way, each_way};
}

std::optional<Cargo::InPlace> in_place(const Intent& intent, u32 rank) {
  if (intent.call == Call::all_reduce) return {{0}};
  if (intent.call == Call::all_gather) return {{rank * intent.count * intent.type.size_bytes}};
  return std::nullopt;
}

/// Gives the gravest trouble of any rank. A mark goes to `output`, and so does a refusal, which it throws.
Trouble agree(Channel& channel, const Stream& stream, const Notice& own, const AnyBuffer& output) {
  const char* const call = name_of(own.intent.call);
  std::optional<Channel::Complaint> complaint;
  try {
    complaint = channel.agree(own);
    if (complaint && complaint->notice.trouble == Trouble::refused) {
      throw cause_on_rank(call, complaint->rank, complaint->notice);
    }
  } catch (const Error& error) {
    mark_refused(stream, output, error);
    throw;
  }
  if (!complaint) return Trouble::none;
  if (complaint->notice.cause) mark_failed(stream, output, cause_on_rank(call, complaint->rank, complaint->notice));
  return complaint->notice.trouble;
}

void run(CommunicatorState& state, const Stream& stream, Intent wanted, const AnyBuffer& from, const AnyBuffer& to) {
  const std::lock_guard lock(state.mutex);
  const u32 rank = state.channel.rank();
  const bool is_broadcast = wanted.call == Call::broadcast;
  const bool reads = !is_broadcast || rank == wanted.root;
  const bool writes = !is_broadcast || !reads;
  const AnyBuffer output = writes ? to : AnyBuffer();

  Notice own{wanted};
  Intent& intent = own.intent;
  own.attempt(Trouble::refused, [&] {
    check_buffer(state.device, stream, is_broadcast ? "`buffer`" : "`from`", from, false);
    check_buffer(state.device, stream, is_broadcast ? "`buffer`" : "`to`", to, writes);
    intent.type = from.type();
    intent.count = check_shapes(intent, state.channel.size(), from, to);
  });
  const bool uses_nccl = state.nccl && nccl_can_run(intent);
  Cargo cargo(stream, name_of(intent.call), uses_nccl, state.sends_before_verdicts);
  Cargo::Input source;
  void* target = nullptr;
  if (writes) own.attempt(Trouble::refused, [&] { source.pointer = target = cargo.add_output(to); });
  if (reads) own.attempt(Trouble::marked, [&] { source = cargo.add_input(from, in_place(intent, rank)); });
  if (source.witness) own.trouble = Trouble::doubt;

  const Trouble trouble = agree(state.channel, stream, own, output);
  if (trouble == Trouble::marked || intent.count == 0) return;
  Carrier& carrier = uses_nccl ? *state.nccl : *state.mpi;
  const auto carry = [&] {
    cargo.carry(
        [&](CudaStream native) { carrier.run(intent, source.pointer, writes ? target : source.pointer, native); });
  };
  if (trouble == Trouble::doubt) {
    Notice late{intent};
    late.attempt(Trouble::refused, carry);
    late.attempt(Trouble::marked, [&] { cargo.await_verdict(source); });
    agree(state.channel, stream, late, output);
  } else {
    carry();
  }
  const Traffic moved = least_traffic(intent, rank, state.channel.size());
  state.bytes_sent += moved.bytes_sent;
  state.bytes_received += moved.bytes_received;
}

}  // namespace
}  // namespace collective

using collective::Call;

void Communicator::all_reduce(const Stream& stream, const AnyBuffer& from, const AnyBuffer& to, Combine combine) const {
  collective::run(*state_, stream, {Call::all_reduce, combine}, from, to);
}

void Communicator::reduce_scatter(const Stream& stream, const AnyBuffer& from, const AnyBuffer& to,
                                  Combine combine) const {
  collective::run(*state_, stream, {Call::reduce_scatter, combine}, from, to);
}

void Communicator::all_gather(const Stream& stream, const AnyBuffer& from, const AnyBuffer& to) const {
  collective::run(*state_, stream, {Call::all_gather}, from, to);
}

void Communicator::all_to_all(const Stream& stream, const AnyBuffer& from, const AnyBuffer& to) const {
  collective::run(*state_, stream, {Call::all_to_all}, from, to);
}

void Communicator::broadcast(const Stream& stream, const AnyBuffer& buffer, u32 root) const {
  collective::run(*state_, stream, {.call = Call::broadcast, .root = root}, buffer, buffer);
}

}  // namespace reprise
