#pragma once

// A loop that reads each step's result leaves the device idle while the next step's ops are called. So once a long step
// has repeated, its first ops are run as segments of their own as soon as they have come again.

#include <vector>

#include "tensor/segments/segment.hpp"

namespace reprise::lazy {

class Plan;

/// A *step* is the ops up to where a segment closes for any other reason. A cut is right anywhere, so a wrong guess
/// costs only time.
class EarlyStart {
 public:
  void note(const Op& op);
  /// Whether the open segment should close now, before the next op.
  [[nodiscard]] bool is_due() const { return step_.size() == next_cut_ && is_as_known(); }
  /// It was due, and has been closed or must not be.
  void pass_cut();

  /// The step has repeated an earlier one, and `plan` was found for its last segment.
  void learn(const Segment& segment, const Plan& plan, const DeviceInfo& device);
  /// After a read the device has nothing left to do.
  void end_step(bool ends_in_read);
  /// Some marks are cleared only by the recording that made them, so a step that failed whole is tried again whole.
  void note_failure();

 private:
  static constexpr std::size_t kNever = ~std::size_t{0};

  [[nodiscard]] bool is_as_known() const;

  // A digest of each op of this step, and of the step that the cuts were chosen for.
  std::vector<u32> step_;
  std::vector<u32> known_;
  std::vector<u32> cuts_;
  std::size_t next_cut_ = kNever;
  bool was_cut_ = false;
  bool last_was_cut_ = false;
};

}  // namespace reprise::lazy
