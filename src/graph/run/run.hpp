#pragma once

#include <reprise/graph/run.hpp>

#include "base/allowance.hpp"
#include "graph/residency/requests.hpp"

namespace reprise::graph {

/// One call of an algorithm: its arrays, its progress and its result. Ask for arrays before recording. Those calls
/// throw `too_large`, with the algorithm's name and the figures.
class Run {
 public:
  /// `name` is a literal. Throws `cancelled` if a stop was requested already.
  Run(std::string_view name, const Stream& stream, const Graph& graph, const RunOptions& options);

  [[nodiscard]] std::string_view name() const noexcept { return name_; }
  [[nodiscard]] const Stream& stream() const noexcept { return resident_.stream(); }
  [[nodiscard]] const Graph& graph() const noexcept { return resident_.graph(); }
  [[nodiscard]] const ResidentGraph& resident() const noexcept { return resident_; }
  [[nodiscard]] const RunOptions& options() const noexcept { return options_; }

  /// The same call, whose arrays are planned so as to leave it this much working memory, and a little for small
  /// buffers. That is for arrays that can go in windows, or be done without.
  [[nodiscard]] Run leaving(u64 bytes_per_node, u64 more_bytes = 0) const;
  /// What is left of the caller's budget. Null if there is none.
  [[nodiscard]] const std::shared_ptr<detail::Allowance>& allowance() const noexcept { return allowance_; }

  [[nodiscard]] DeviceCsr csr(View view = {}, ArcData data = {}) const;
  [[nodiscard]] PlacedCsr csr_in_windows(View view = {}, ArcData data = {}) const;
  /// An empty handle if the array is absent.
  template <class T = u32>
  [[nodiscard]] Buffer<const T> array(Array which, View view = {}) const {
    return place({request_for(graph(), which, view)}).front().whole<T>();
  }
  /// For arrays that an algorithm lays out itself. They stay with the snapshot.
  [[nodiscard]] std::vector<PlacedArray> place(const std::vector<ArrayRequest>& requests) const;
  /// A host object that `make()` gives once for the snapshot on this device. It may hold no handle to the graph.
  template <class Make, class T = std::invoke_result_t<Make&>>
  [[nodiscard]] std::shared_ptr<const T> keep(const std::string& key, Make&& make) const {
    const auto share = [&]() -> std::shared_ptr<const void> { return std::make_shared<const T>(make()); };
    return std::static_pointer_cast<const T>(residency_of(resident_).keep(name_, key, share));
  }

  /// Throws `invalid_argument` for a weight that is infinite, or negative unless that is allowed.
  void check_weights(bool allows_negative = false) const;
  /// Throws `invalid_argument`, naming `argument`, unless the graph has this node.
  void check_node(std::string_view argument, u32 node) const;

  /// Whether there is a callback or a stop token, and so a reason to come back to the host now and then.
  [[nodiscard]] bool is_watched() const noexcept { return options_.progress || options_.stop.stop_possible(); }
  /// Throws `cancelled` or `disposed` if either is due.
  void check() const;
  /// Reports progress, and then checks. A `total` of zero is unknown.
  void report(u64 done, u64 total) const;

  /// Gives a result in the place that the caller asked for.
  template <class T>
  [[nodiscard]] Values<T> deliver(const Buffer<T>& values) const {
    return options_.leave_on_device ? Values<T>(values) : Values<T>(stream().read(values));
  }
  template <class T>
  [[nodiscard]] Values<T> deliver(std::vector<T> values) const {
    return options_.leave_on_device ? Values<T>(stream().upload(values)) : Values<T>(std::move(values));
  }

 private:
  std::string_view name_;
  ResidentGraph resident_;
  RunOptions options_;
  std::shared_ptr<detail::Allowance> allowance_;
  u64 scratch_bytes_ = 0;
};

/// The `Run` of a public function. While it lives, all that this thread allocates counts against the budget.
class Call : public Run {
 public:
  using Run::Run;

 private:
  detail::ScopedAllowance scope_{allowance()};
};

}  // namespace reprise::graph
