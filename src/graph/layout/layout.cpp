#include <reprise/graph/layout.hpp>

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "graph/layout/simulation.hpp"
#include "graph/run/device_loop.hpp"

namespace reprise {

class detail::LayoutState {
 public:
  LayoutState(const graph::Run& call, const graph::LayoutOptions& options)
      : run(call), physics(graph::force::physics_for(run, options)) {
    if (run.graph().node_count() > 0) simulation.emplace(run, options, physics);
  }

  /// The loop of the last `step` is kept, since a caller who animates asks for the same count each time.
  std::shared_ptr<const graph::DeviceLoop> loop_of(u32 count) {
    if (!loop_ || count != loop_count_) {
      loop_ = std::make_shared<const graph::DeviceLoop>(
          run, graph::LoopOptions{.max_turns = count}, [](const Stream&) {},
          [steps = simulation.value()](const Stream& stream) { steps.step(stream); });
      loop_count_ = count;
    }
    return loop_;
  }

  struct Use {
    /// It is recursive so that a progress callback can look at the layout.
    std::unique_lock<std::recursive_mutex> lock;
    ScopedAllowance allowance;
  };

  [[nodiscard]] Use use() {
    residency_of(run.resident()).require_not_released(run.name());
    return {std::unique_lock(mutex_), ScopedAllowance(run.allowance())};
  }

  const graph::Run run;
  const graph::force::Physics physics;
  /// Absent if the graph has no node.
  std::optional<graph::force::Simulation> simulation;

 private:
  std::recursive_mutex mutex_;
  std::shared_ptr<const graph::DeviceLoop> loop_;
  u32 loop_count_ = 0;
};

namespace graph {

Layout::Layout(const Stream& stream, const Graph& graph, const LayoutOptions& options, const RunOptions& run)
    : state_(std::make_shared<detail::LayoutState>(Call("layout", stream, graph, run), options)) {}

void Layout::step(u32 count) const {
  const auto use = state_->use();
  state_->run.check();
  if (state_->simulation && count > 0) state_->loop_of(count)->run();
}

void Layout::pin(u32 node, const Point& position) const {
  const auto use = state_->use();
  state_->run.check_node("the node of a pin", node);
  force::check_position("the position of a pin", position, state_->physics);
  const Pin pin{node, position};
  state_->simulation.value().pin(state_->run.stream(), {&pin, 1});
}

void Layout::unpin(u32 node) const {
  const auto use = state_->use();
  state_->run.check_node("the node of a pin", node);
  state_->simulation.value().unpin(state_->run.stream(), node);
}

void Layout::reheat() const {
  const auto use = state_->use();
  if (state_->simulation) state_->simulation->reheat(state_->run.stream());
}

Values<Point> Layout::positions() const {
  const auto use = state_->use();
  const Run& run = state_->run;
  return state_->simulation ? run.deliver(state_->simulation->positions(run.stream()))
                            : run.deliver(std::vector<Point>());
}

Values<Point> Layout::forces() const {
  const auto use = state_->use();
  const Run& run = state_->run;
  return state_->simulation ? run.deliver(state_->simulation->forces(run.stream())) : run.deliver(std::vector<Point>());
}

u64 Layout::steps_taken() const {
  const auto use = state_->use();
  return state_->simulation ? state_->run.stream().read_value(state_->simulation->steps_taken()) : 0;
}

Values<Point> layout(const Stream& stream, const Graph& graph, const LayoutOptions& options, const RunOptions& run) {
  const Layout moving(stream, graph, options, run);
  moving.step(options.steps);
  return moving.positions();
}

}  // namespace graph
}  // namespace reprise
