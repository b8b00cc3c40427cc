// The calls between pairs of ranks. Each pair decides for itself, so trouble with one peer leaves no other waiting.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "collective/cargo.hpp"
#include "collective/communicator_state.hpp"
#include "collective/refusals.hpp"

namespace reprise {
namespace collective {
namespace {

using detail::CommunicatorState;

/// One parcel on its way.
struct Part {
  const Parcel* parcel;
  Notice notice;
  /// For a receive, only the pointer.
  Cargo::Input bytes = {};
  /// Why it does not move.
  std::optional<Error> failure = {};

  [[nodiscard]] bool is_send() const { return notice.intent.call == Call::send; }
};

/// The sends and then the receives that would meet `notices`.
std::vector<Notice> mirrored(std::vector<Notice> notices) {
  for (Notice& notice : notices) notice.intent.call = notice.intent.call == Call::send ? Call::receive : Call::send;
  std::ranges::stable_sort(notices, {}, [](const Notice& notice) { return notice.intent.call; });
  return notices;
}

std::string describe(const std::vector<Notice>& notices) {
  std::vector<std::string> parts;
  parts.reserve(notices.size());
  for (const Notice& notice : notices) parts.push_back(to_string(notice.intent));
  return fmt::format("{}", fmt::join(parts, ", "));
}

class Exchange {
 public:
  Exchange(CommunicatorState& state, const Stream& stream, const char* call)
      : state_(state),
        stream_(stream),
        call_(call),
        cargo_(stream, call, state.nccl != nullptr, state.sends_before_verdicts) {}

  void run(const std::vector<Parcel>& sends, const std::vector<Parcel>& receives) {
    for (const Parcel& parcel : sends) parts_.push_back({&parcel, {{Call::send}}});
    for (const Parcel& parcel : receives) parts_.push_back({&parcel, {{Call::receive}}});
    try {
      prepare();
      agree();
      if (doubted_peers_.empty()) {
        carry();
      } else {
        carry_and_hear_verdicts();
      }
    } catch (const Error& error) {
      for (const Parcel& parcel : receives) mark_refused(stream_, parcel.buffer, error);
      throw;
    }
    if (refusal_) throw Error(*refusal_);
  }

 private:
  void prepare() {
    Notice whole;
    whole.attempt(Trouble::refused, [&] {
      for (Part& part : parts_) {
        const auto& [buffer, rank] = *part.parcel;
        if (rank >= state_.channel.size()) {
          throw bad("a rank", fmt::format("less than {}", state_.channel.size()), std::to_string(rank));
        }
        check_buffer(state_.device, stream_, "`buffer`", buffer, !part.is_send());
        part.notice.intent.type = buffer.type();
        part.notice.intent.count = buffer.size();
        if (!part.is_send() && buffer.size() > 0) part.bytes.pointer = cargo_.add_output(buffer);
      }
    });
    for (Part& part : parts_) {
      if (whole.cause) part.notice = {part.notice.intent, Trouble::refused, whole.cause};
      if (!part.is_send()) continue;
      part.notice.attempt(Trouble::marked, [&] { part.bytes = cargo_.add_input(part.parcel->buffer); });
      if (part.bytes.witness) part.notice.trouble = Trouble::doubt;
    }
    if (!whole.cause) return;
    refusal_ = cause_on_rank(call_, state_.channel.rank(), whole);
    for (Part& part : parts_) refuse(part, *refusal_);
  }

  void agree() {
    const bool is_refused_here = refusal_.has_value();
    std::map<u32, std::vector<Notice>> told;
    for (const Part& part : parts_) {
      if (part.parcel->rank < state_.channel.size()) told[part.parcel->rank].push_back(part.notice);
    }
    for (const auto& [peer, answer] : state_.channel.swap_notices(told)) {
      const std::vector<Notice> theirs = mirrored(answer);
      const std::optional<Error> refusal = refusal_between(peer, told[peer], answer);
      const auto has_doubt = [](const std::vector<Notice>& notices) {
        return std::ranges::count(notices, Trouble::doubt, &Notice::trouble) > 0;
      };
      if (!refusal && !is_refused_here && (has_doubt(told[peer]) || has_doubt(answer))) doubted_peers_.insert(peer);
      auto next = theirs.begin();
      for (Part& part : parts_) {
        if (part.parcel->rank != peer || part.failure) continue;
        if (refusal) {
          refuse(part, *refusal);
        } else if (const Notice& other = *next++; part.notice.cause || other.cause) {
          part.failure = part.is_send() ? cause_on_rank(call_, state_.channel.rank(), part.notice)
                                        : cause_on_rank(call_, peer, other);
          mark_failed(stream_, part.is_send() ? AnyBuffer() : part.parcel->buffer, *part.failure);
        }
      }
    }
  }

  [[nodiscard]] std::optional<Error> refusal_between(u32 peer, const std::vector<Notice>& ours,
                                                     const std::vector<Notice>& theirs) const {
    if (theirs.front().trouble == Trouble::refused) return cause_on_rank(call_, peer, theirs.front());
    const std::vector<Notice> wanted = mirrored(ours);
    if (std::ranges::equal(wanted, theirs, {}, &Notice::intent, &Notice::intent)) return std::nullopt;
    return Error(ErrorCode::invalid_argument,
                 fmt::format("{}: on rank {}: expected {} to meet rank {}, received {}", call_, peer, describe(wanted),
                             state_.channel.rank(), describe(theirs)),
                 "the call", describe(wanted), describe(theirs));
  }

  void refuse(Part& part, const Error& cause) {
    part.failure = cause;
    if (!refusal_) refusal_ = cause;
    mark_refused(stream_, part.is_send() ? AnyBuffer() : part.parcel->buffer, cause);
  }

  void carry() {
    std::vector<Leg> sends;
    std::vector<Leg> receives;
    for (const Part& part : parts_) {
      const auto& [buffer, rank] = *part.parcel;
      if (part.failure && !part.is_send()) cargo_.drop_output(part.bytes.pointer);
      if (part.failure || buffer.size() == 0) continue;
      (part.is_send() ? sends : receives).push_back({part.bytes.pointer, buffer.type(), buffer.size(), rank});
      if (rank == state_.channel.rank()) continue;
      (part.is_send() ? state_.bytes_sent : state_.bytes_received) += size_bytes_of(buffer);
    }
    if (sends.empty() && receives.empty()) return;
    Carrier& carrier = state_.nccl ? *state_.nccl : *state_.mpi;
    cargo_.carry([&](CudaStream native) { carrier.exchange(sends, receives, native); });
  }

  void carry_and_hear_verdicts() {
    Notice carried;
    carried.attempt(Trouble::refused, [&] { carry(); });
    std::map<u32, std::vector<Notice>> told;
    for (const Part& part : parts_) {
      if (!doubted_peers_.contains(part.parcel->rank)) continue;
      Notice& late = told[part.parcel->rank].emplace_back(Notice{part.notice.intent, carried.trouble, carried.cause});
      late.attempt(Trouble::marked, [&] { cargo_.await_verdict(part.bytes); });
      if (late.trouble == Trouble::marked) {
        mark_failed(stream_, AnyBuffer(), cause_on_rank(call_, state_.channel.rank(), late));
      }
    }
    for (const auto& [peer, answer] : state_.channel.swap_notices(told)) {
      const std::optional<Error> refusal = refusal_between(peer, told[peer], answer);
      const std::vector<Notice> theirs = mirrored(answer);
      auto next = theirs.begin();
      for (Part& part : parts_) {
        if (part.parcel->rank != peer) continue;
        if (refusal) {
          refuse(part, *refusal);
        } else if (const Notice& other = *next++; other.cause && !part.failure) {
          mark_failed(stream_, part.parcel->buffer, cause_on_rank(call_, peer, other));
        }
      }
    }
    if (carried.cause) throw Error(*carried.cause);
  }

  CommunicatorState& state_;
  const std::lock_guard<std::mutex> lock_{state_.mutex};
  const Stream& stream_;
  const char* call_;
  Cargo cargo_;
  std::vector<Part> parts_;
  /// Those with which a parcel travels ahead of its verdict.
  std::set<u32> doubted_peers_;
  std::optional<Error> refusal_;
};

}  // namespace
}  // namespace collective

void Communicator::exchange(const Stream& stream, const std::vector<Parcel>& sends,
                            const std::vector<Parcel>& receives) const {
  collective::Exchange(*state_, stream, "exchange").run(sends, receives);
}

void Communicator::send(const Stream& stream, const AnyBuffer& buffer, u32 to_rank) const {
  collective::Exchange(*state_, stream, "send").run({{buffer, to_rank}}, {});
}

void Communicator::receive(const Stream& stream, const AnyBuffer& buffer, u32 from_rank) const {
  collective::Exchange(*state_, stream, "receive").run({}, {{buffer, from_rank}});
}

}  // namespace reprise
