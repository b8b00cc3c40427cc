#include "backends/cuda/graph.hpp"

#include <algorithm>

#include "backends/cuda/plan_launch.hpp"
#include "base/driver_clock.hpp"

namespace reprise::cuda {
namespace {

using detail::PlanLaunch;
using detail::PlanLoop;
using detail::PlanStep;

KernelNodeParams node_params(const Dispatch& dispatch, void** parameter) {
  return {.function = dispatch.function,
          .grid = {dispatch.blocks, 1, 1},
          .block = {dispatch.threads, 1, 1},
          .shared_bytes = dispatch.shared_bytes,
          .parameters = parameter};
}

NodeHandle add_kernel(const Context& context, GraphHandle graph, const Dispatch& dispatch, void* parameter) {
  const KernelNodeParams params = node_params(dispatch, &parameter);
  NodeHandle node = nullptr;
  context.check(context.driver.graph_add_kernel(&node, graph, nullptr, 0, &params), "add a kernel to a graph");
  return node;
}

struct Node {
  NodeHandle handle = nullptr;
  /// A kernel that leaves the table alone, so what follows it may start, and read the table, before it ends. Order
  /// stays transitive, because every kernel waits for those before it even if it has no group to run.
  bool may_be_overlapped = false;
};

struct GraphBuilder {
  /// Adds `steps`, each after all of `start`, and returns those that no other follows.
  std::vector<Node> add_steps(GraphHandle graph, std::span<const PlanStep> steps, std::span<const Node> start) {
    std::vector<Node> nodes;
    std::vector<bool> is_followed(steps.size());
    for (const PlanStep& step : steps) {
      std::vector<u32> after = step.after;
      std::ranges::sort(after);
      after.erase(std::unique(after.begin(), after.end()), after.end());
      std::vector<Node> before;
      for (const u32 earlier : after) {
        before.push_back(nodes[earlier]);
        is_followed[earlier] = true;
      }
      if (before.empty()) before.assign(start.begin(), start.end());
      if (const auto* launch = std::get_if<PlanLaunch>(&step.work)) {
        nodes.push_back({add_launch(graph, *launch, before, 0, kNoSlot), overlaps_launches});
      } else {
        nodes.push_back({add_loop(graph, std::get<PlanLoop>(step.work), before), false});
      }
    }
    std::vector<Node> last;
    for (std::size_t index = 0; index < nodes.size(); ++index) {
      if (!is_followed[index]) last.push_back(nodes[index]);
    }
    return last;
  }

  NodeHandle add_launch(GraphHandle graph, const PlanLaunch& launch, std::span<const Node> before,
                        ConditionHandle condition, detail::Slot go_address) {
    ReplayedHeader header = header_of(launch, table);
    header.condition = condition;
    header.go_address = go_address;
    const Dispatch dispatch = program_of(launch).dispatch(blocks_of(launch));
    const NodeHandle node = add_kernel(context, graph, dispatch, parameter.set(header, std::span(launch.arguments)));
    for (const Node& earlier : before) {
      const EdgeData edge = earlier.may_be_overlapped ? kProgrammaticEdge : EdgeData{};
      context.check(context.driver.graph_add_edges(graph, &earlier.handle, &node, &edge, 1), "order a graph's nodes");
    }
    return node;
  }

  NodeHandle add_loop(GraphHandle graph, const PlanLoop& loop, std::span<const Node> before) {
    const Driver& driver = context.driver;
    WhileNodeParams params{.context = context.handle()};
    context.check(driver.graph_add_condition(&params.condition, graph, context.handle(), 0, 0), "make a graph's loop");
    const NodeHandle enter = add_launch(graph, loop.enter, before, params.condition, loop.go_address);
    NodeHandle node = nullptr;
    context.check(driver.graph_add_node(&node, graph, &enter, nullptr, 1, &params), "make a graph's loop");
    const GraphHandle body = params.bodies[0];
    add_launch(body, loop.advance, add_steps(body, loop.body, {}), params.condition, loop.go_address);
    return node;
  }

  const Context& context;
  detail::Address table;
  const Graph::BlocksOf& blocks_of;
  bool overlaps_launches;
  LaunchParameter parameter = {};
};

}  // namespace

Graph::Graph(const Context& context, const ServiceKernels& services, const detail::Plan& plan, detail::Address table,
             const BlocksOf& blocks_of, bool overlaps_launches)
    : context_(context), graph_(context), executable_(context) {
  context.check(context.driver.graph_create(graph_.out(), 0), "create a graph");
  std::vector<Node> start;
  for (u32 first = 0; first < plan.replay_words; first += FillParameter::kMostWords) {
    const u32 count = std::min(plan.replay_words - first, FillParameter::kMostWords);
    Head& head = heads_.emplace_back(Head{nullptr, services.fill(count), {table + first * sizeof(u64), count}});
    head.node = add_kernel(context, graph_.get(), head.dispatch, &head.fill);
    start.push_back({head.node, false});
  }
  GraphBuilder{context, table, blocks_of, overlaps_launches}.add_steps(graph_.get(), plan.steps, start);
  context.check(context.driver.graph_instantiate(executable_.out(), graph_.get(), 0), "instantiate a graph");
}

void Graph::launch(Queue& queue, std::span<const u64> words) {
  for (Head& head : heads_) {
    const std::span<const u64> part = words.first(head.fill.count);
    words = words.subspan(part.size());
    if (std::equal(part.begin(), part.end(), head.fill.words.begin())) continue;
    // `head.fill` says what the node holds, so it changes only if the patch succeeds.
    FillParameter fill = head.fill;
    std::ranges::copy(part, fill.words.begin());
    void* parameter = &fill;
    const KernelNodeParams params = node_params(head.dispatch, &parameter);
    const detail::DriverCall call;
    context_.check(context_.driver.graph_exec_patch(executable_.get(), head.node, &params), "rebind a graph");
    std::ranges::copy(part, head.fill.words.begin());
  }
  queue.launch(executable_.get());
}

}  // namespace reprise::cuda
