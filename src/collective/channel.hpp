#pragma once

#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "collective/mpi_process.hpp"
#include "collective/notice.hpp"

namespace reprise::collective {

/// A duplicate of an `MPI_Comm`, on which ranks agree before they block. A rank that drops its channel says farewell,
/// so no rank waits for ever on one that has gone. One thread uses it at a time.
class Channel {
 public:
  /// The gravest notice of the lowest rank that has one so grave.
  struct Complaint {
    u32 rank;
    Notice notice;
  };

  explicit Channel(MPI_Comm original);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel() { leave(); }

  [[nodiscard]] MPI_Comm mpi() const;
  [[nodiscard]] u32 rank() const noexcept { return rank_; }
  [[nodiscard]] u32 size() const noexcept { return size_; }
  /// Whether an agreement has met a rank that has gone, after which all calls throw.
  [[nodiscard]] bool is_broken() const noexcept { return breach_.has_value(); }

  /// Waits for every rank's notice. Intents that differ are a refusal. Unless it complains with a cause, all ranks go
  /// on to the same blocking call of MPI, with nothing that may throw before it.
  std::optional<Complaint> agree(const Notice& own);
  /// Runs `step`, and throws on every rank what it threw on the lowest.
  void together(detail::FunctionRef<void()> step);
  /// Gives each rank in `notices` its own, and waits for theirs. One that has gone answers with a refusal.
  std::map<u32, std::vector<Notice>> swap_notices(const std::map<u32, std::vector<Notice>>& notices);
  /// No call may follow. Ranks that wait for this one in vain are told `cause`.
  void leave(const std::optional<Error>& cause = {}) noexcept;

  /// For the data that follows `swap_notices`.
  static constexpr int kDataTag = 0;

 private:
  class Line;

  void require_intact() const;
  /// Throws if a rank has gone without joining the agreement under way.
  void notice_departures();
  /// Nothing if `peer` has yet to answer.
  std::optional<std::vector<Notice>> answer_of(u32 peer);

  std::shared_ptr<Line> line_;
  u32 rank_ = 0;
  u32 size_ = 0;
  std::optional<Error> breach_;
};

}  // namespace reprise::collective
