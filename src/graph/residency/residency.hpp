#pragma once

// What a snapshot has on one device, and on all.

#include <reprise/graph/residency.hpp>

#include <functional>
#include <map>
#include <mutex>

#include "graph/residency/placed_array.hpp"

namespace reprise::graph {

struct ArrayRequest {
  /// Names the array within its snapshot, and in messages.
  std::string name;
  /// Called unless the array is there. Nothing stands for an absent array. With `allows_windows` the result may be
  /// kept, and so must own its elements or borrow the snapshot's.
  std::function<std::optional<HostArray>()> make;
  /// See `ArrayShape`.
  bool allows_windows = false;
  bool is_hot = false;
  /// If set, the array stays only while this has another owner.
  std::shared_ptr<const void> owner = nullptr;
};

}  // namespace reprise::graph

namespace reprise::detail {

class Residency : public std::enable_shared_from_this<Residency> {
 public:
  Residency(u64 snapshot_id, const Device& device) : snapshot_id_(snapshot_id), device_(device) {}

  [[nodiscard]] const Device& device() const noexcept { return device_; }
  [[nodiscard]] bool is_released() const noexcept { return is_released_; }
  /// Throws `disposed` if it is.
  void require_not_released(std::string_view call) const;

  /// One array for each request. Those that are not yet there are planned and uploaded together, so as to
  /// leave `scratch_bytes` of the budget.
  std::vector<graph::PlacedArray> place(std::string_view call, const Stream& stream,
                                        std::span<const graph::ArrayRequest> requests,
                                        const graph::MemoryLimits& limits, u64 scratch_bytes);
  /// A host object that is made once, and released with the arrays that it describes.
  std::shared_ptr<const void> keep(std::string_view call, const std::string& name,
                                   FunctionRef<std::shared_ptr<const void>()> make);

  void drop_orphans();
  void release();
  [[nodiscard]] graph::SnapshotStats stats();

 private:
  struct Entry {
    graph::PlacedArray array;
    /// An arena is counted with the first of its arrays.
    u64 buffers = 0;
    u64 size_bytes = 0;
    std::optional<std::weak_ptr<const void>> owner;
  };

  void add(std::string_view call, const Stream& stream, std::span<const graph::ArrayRequest* const> requests,
           std::span<const graph::HostArray> arrays, const graph::MemoryLimits& limits, u64 scratch_bytes);
  [[nodiscard]] std::optional<graph::PlacedArray> find(const std::string& name) const;
  [[nodiscard]] graph::UploadLimits limits_now(const graph::MemoryLimits& limits, u64 scratch_bytes);

  const u64 snapshot_id_;
  const Device device_;
  const std::shared_ptr<std::atomic<u64>> uploaded_bytes_ = std::make_shared<std::atomic<u64>>(0);
  std::atomic<bool> is_released_{false};

  // Held while arrays are made and uploaded, so that each goes once. A maker may ask for other arrays.
  std::recursive_mutex making_;
  bool is_registered_ = false;

  // Never held for long, so that `stats` and `release` do not wait for an upload.
  mutable std::mutex mutex_;
  std::map<std::string, Entry> entries_;
  std::map<std::string, std::shared_ptr<const void>> kept_;
};

}  // namespace reprise::detail

namespace reprise::graph {

class Residencies {
 public:
  std::shared_ptr<detail::Residency> on(const Device& device, u64 snapshot_id);
  void drop_orphans();
  void release();

 private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<detail::Residency>> residencies_;
};

}  // namespace reprise::graph
