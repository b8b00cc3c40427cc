#pragma once

// The client's view of what its worker has cached. The client alone decides what enters and leaves, in the order of
// its commands, so a command never finds its kernel or recording gone.

#include <atomic>
#include <list>

#include "remote/client/outbox.hpp"
#include "runtime/backend.hpp"

namespace reprise::detail::remote {

class ServerCache;

/// A kernel or a recording, with all that it takes to send it again. It leaves the server when it is destroyed.
class Definition final : public Program {
 public:
  struct Content {
    bool is_recording = false;
    std::vector<std::byte> bytes;
    u64 word_count = 0;
    std::vector<std::shared_ptr<Definition>> kernels = {};
    std::vector<protocol::Range> fixed = {};
  };

  /// Throws `too_large` past the protocol's limits.
  Definition(ServerCache& cache, Content content);
  Definition(const Definition&) = delete;
  Definition& operator=(const Definition&) = delete;
  ~Definition() override;

 private:
  friend ServerCache;

  [[nodiscard]] u64 charge() const;

  ServerCache& cache_;
  const Content content_;
  /// With its kernels'.
  u64 whole_bytes_ = 0;

  // The cache's lock guards these.
  /// Zero while the server lacks it.
  u32 id_ = 0;
  std::list<Definition*>::iterator position_;
  /// Recordings on the server that use it.
  u32 users_ = 0;
  /// As the server has them.
  std::vector<u64> words_;
};

/// Any thread may call it.
class ServerCache {
 public:
  ServerCache(Outbox& outbox, u64 budget_bytes) : outbox_(outbox), budget_bytes_(budget_bytes) {}

  /// Adds a `Run` with the words that have changed, after whatever the server lacks for it. Throws `too_large`, having
  /// added nothing, if that could never fit the budget.
  void run(QueueIndex queue, Definition& definition, std::span<const u64> words);
  [[nodiscard]] u64 bytes_saved() const { return bytes_saved_; }

 private:
  friend Definition;

  void forget(Definition& definition);
  void bring_in(Definition& definition);
  void define(Definition& definition);
  void evict(Definition& definition);

  Outbox& outbox_;
  const u64 budget_bytes_;
  std::atomic<u64> bytes_saved_{0};

  std::mutex mutex_;
  /// What the server has, the least recently run first.
  std::list<Definition*> resident_;
  u64 resident_bytes_ = 0;
  u32 last_id_ = 0;
  std::vector<u32> free_ids_;
  std::vector<u16> changed_positions_;
  std::vector<u64> changed_words_;
};

}  // namespace reprise::detail::remote
