#pragma once

#include <reprise/recording.hpp>

#include <utility>

#include "remote/codec/kernel_codec.hpp"
#include "remote/server/worker_terms.hpp"
#include "remote/worker/lent_memory.hpp"
#include "runtime/recording/recording_state.hpp"

namespace reprise::detail::remote {

/// The kernels and recordings that a client has sent, each with the words of its last run. One is decoded when it is
/// first run, so that what is wrong with it is the failure of a command. Misuse is a `Violation`.
class Definitions {
 public:
  Definitions(LentMemory& memory, Trust trust, u64 budget_bytes, Warn warn)
      : memory_(memory), trust_(trust), budget_bytes_(budget_bytes), warn_(std::move(warn)) {}

  /// Each reads its bytes from `connection`.
  void define(const protocol::DefineKernel& action, Connection& connection);
  void define(const protocol::DefineRecording& action, Connection& connection);
  void evict(u32 id);

  /// Throws what keeps the command from being issued.
  void run(const protocol::Run& action, const Stream& stream);
  /// The recording that ran last, if one has since the last call.
  std::shared_ptr<RecordingState> take_last_replayed() { return std::exchange(last_replayed_, {}).lock(); }

 private:
  struct Entry {
    bool is_recording = false;
    u64 charge_bytes = 0;
    std::vector<u64> words = {};
    /// Until it is decoded.
    std::vector<std::byte> bytes = {};
    std::optional<AnyKernel> kernel = {};
    std::optional<AnyRecording> recording = {};
    std::vector<std::shared_ptr<Entry>> kernels = {};
    std::vector<LentMemory::Part> fixed = {};
  };

  Entry& add(u32 id, u32 word_count, u32 size_bytes, u64 references, Connection& connection);
  [[nodiscard]] const std::shared_ptr<Entry>& find(u32 id) const;
  const AnyKernel& kernel_of(Entry& entry) const;
  const AnyRecording& recording_of(Entry& entry, const Stream& stream) const;
  void launch(Entry& entry, const Stream& stream);
  void replay(Entry& entry, const Stream& stream);
  std::shared_ptr<Storage> find_arena(const Entry& entry, std::span<const Instance::Bound> arguments, u64 size_bytes,
                                      StreamState& stream);

  LentMemory& memory_;
  const Trust trust_;
  const u64 budget_bytes_;
  u64 held_bytes_ = 0;
  std::unordered_map<u32, std::shared_ptr<Entry>> entries_;
  /// Empty once it has been called.
  Warn warn_;
  std::weak_ptr<RecordingState> last_replayed_;
  /// Of the launch that is being issued.
  std::vector<Argument> arguments_;
};

}  // namespace reprise::detail::remote
