// What is asked of the driver, seen through one that only takes notes. It needs no card.

#include <gmock/gmock.h>

#include "backends/cuda/executable.hpp"
#include "support/device_test.hpp"

namespace reprise::cuda {
namespace {

using namespace std::chrono_literals;
using detail::PlanLaunch;
using detail::PlanLoop;
using testing::ElementsAre;

struct Notes {
  Result answer = Result::success;
  u64 next_address = 1 << 20;
  std::vector<ContextHandle> context_stack;
  std::vector<std::string> commands;
  /// Nodes are numbered from 0 as they are added.
  std::vector<u32> node_blocks;
  std::vector<std::string> edges;
  int instantiations = 0;
  int patches = 0;
  GraphHandle body = nullptr;
  alignas(8) std::byte host_memory[256] = {};
};
Notes notes;

template <class Handle>
Handle handle(std::uintptr_t number) {
  return reinterpret_cast<Handle>(number);
}

template <class... Params>
void answer_only(Result (*&function)(Params...)) {
  function = [](Params...) { return notes.answer; };
}

Result command(std::string name) {
  if (notes.answer == Result::success) notes.commands.push_back(std::move(name));
  return notes.answer;
}

Result add_node(NodeHandle* node, u32 blocks) {
  *node = handle<NodeHandle>(notes.node_blocks.size());
  notes.node_blocks.push_back(blocks);
  return notes.answer;
}

Result add_edge(NodeHandle from, NodeHandle to, bool overlaps) {
  notes.edges.push_back(std::to_string(reinterpret_cast<std::uintptr_t>(from)) + (overlaps ? "~" : ">") +
                        std::to_string(reinterpret_cast<std::uintptr_t>(to)));
  return notes.answer;
}

Driver note_taking_driver() {
  notes = {};
  Driver driver;
#define REPRISE_ANSWER_ONLY(name, ...) answer_only(driver.name);
  REPRISE_CUDA_ENTRY_POINTS(REPRISE_ANSWER_ONLY)
#undef REPRISE_ANSWER_ONLY
  driver.error_name = [](Result, const char**) { return Result::not_supported; };
  driver.context_retain = [](ContextHandle* context, int) { return *context = handle<ContextHandle>(1), notes.answer; };
  driver.context_current = [](ContextHandle* context) {
    return *context = notes.context_stack.empty() ? nullptr : notes.context_stack.back(), Result::success;
  };
  driver.context_push = [](ContextHandle context) { return notes.context_stack.push_back(context), Result::success; };
  driver.context_pop = [](ContextHandle*) { return notes.context_stack.pop_back(), Result::success; };
  driver.memory_allocate = [](u64* address, std::size_t size) {
    return *address = notes.next_address += size, notes.answer;
  };
  driver.host_allocate = [](void** host, std::size_t, u32) { return *host = notes.host_memory, notes.answer; };
  driver.launch = [](const LaunchConfig* config, FunctionHandle, void**, void**) {
    return command(config->attribute_count == 0 ? "kernel" : "early kernel");
  };
  driver.copy = [](u64, u64, std::size_t, StreamHandle) { return command("copy"); };
  driver.stream_write = [](StreamHandle, u64, u64 point, u32) { return command("write " + std::to_string(point)); };
  driver.stream_wait = [](StreamHandle, u64, u64 point, u32) { return command("wait " + std::to_string(point)); };
  driver.graph_add_kernel = [](NodeHandle* node, GraphHandle, const NodeHandle*, std::size_t,
                               const KernelNodeParams* params) { return add_node(node, params->grid[0]); };
  driver.graph_add_node = [](NodeHandle* node, GraphHandle, const NodeHandle* after, const EdgeData* edge, std::size_t,
                             WhileNodeParams* params) {
    params->bodies = &notes.body;
    add_node(node, 0);
    return add_edge(*after, *node, edge != nullptr);
  };
  driver.graph_add_edges = [](GraphHandle, const NodeHandle* from, const NodeHandle* to, const EdgeData* edge,
                              std::size_t) { return add_edge(*from, *to, edge->type != 0); };
  driver.graph_instantiate = [](GraphExecHandle*, GraphHandle, u64) { return ++notes.instantiations, notes.answer; };
  driver.graph_exec_patch = [](GraphExecHandle, NodeHandle, const KernelNodeParams*) {
    return ++notes.patches, notes.answer;
  };
  return driver;
}

class Submission : public testing::Test {
 protected:
  /// A plan whose first word is a count of threads. Its constants are 1, 1000 and the table's address.
  static std::shared_ptr<detail::Plan> plan_of(std::vector<detail::PlanStep> steps) {
    return std::make_shared<detail::Plan>(detail::Plan{1, {1, 1000, 0}, 3, std::move(steps)});
  }
  [[nodiscard]] PlanLaunch launch(detail::Slot count = 1) const {
    return {.program = program, .counts = {count, 1, 1}};
  }
  void replay(Executable& executable, u64 count, detail::QueueIndex index = 0) {
    executable.replay(index, queue, {&count, 1});
  }

  Driver driver = note_taking_driver();
  Context context{driver, 0};
  ServiceKernels services{context, {}};
  Memory on_host{context, detail::MemoryKind::host_cached, 256};
  Memory on_device{context, detail::MemoryKind::device, 1 << 30};
  Queue queue{context, services, {&on_host, 0}, true};
  TablePool tables{context};
  std::shared_ptr<Program> program =
      std::make_shared<Program>(context, std::span<std::byte>(), KernelSource{}, GroupSize{100}, 10);
};

TEST_F(Submission, AScopePutsBackTheCallersContext) {
  notes.context_stack = {handle<ContextHandle>(7)};
  {
    const Context::Scope outer(context);
    const Context::Scope inner(context);
    EXPECT_THAT(notes.context_stack, ElementsAre(handle<ContextHandle>(7), context.handle()));
  }
  EXPECT_THAT(notes.context_stack, ElementsAre(handle<ContextHandle>(7)));
}

TEST_F(Submission, OnlyStepsThatLeaveTheTableAloneAreOverlapped) {
  const PlanLoop loop{.enter = launch(), .body = {{launch(), {}}, {launch(), {}}}, .advance = launch()};
  Executable executable(context, services, tables,
                        plan_of({{launch(), {}}, {launch(), {0, 0}}, {loop, {0}}, {launch(), {1, 2}}}), true);
  replay(executable, 1);
  // 0 is the head, 3 enters loop 4, and 7 advances it.
  EXPECT_THAT(notes.edges, ElementsAre("0>1", "1~2", "1~3", "3>4", "5~7", "6~7", "2~8", "4>8"));
}

TEST_F(Submission, InStepsALoopIsDecidedOnTheHostAndNoGraphIsMade) {
  driver.copy = [](u64, u64, std::size_t, StreamHandle) {
    const bool is_first = std::ranges::count(notes.commands, "copy") == 0;
    notes.host_memory[sizeof(detail::Point)] = is_first ? std::byte{1} : std::byte{0};
    return command("copy");
  };
  Queue serial(context, services, {&on_host, 0}, false);
  const PlanLoop loop{.enter = launch(), .body = {{launch(), {}}}, .advance = launch()};
  Executable executable(context, services, tables, plan_of({{loop, {}}, {launch(), {0}}}), false, Replays::in_steps);
  executable.replay(0, serial, std::array<u64, 1>{1});
  // The first two fill the table.
  EXPECT_THAT(notes.commands, ElementsAre("kernel", "kernel", "kernel", "copy", "kernel", "kernel", "copy", "kernel"));
  EXPECT_EQ(notes.instantiations, 0);
}

TEST_F(Submission, AReplayPatchesOneNodeHoweverLongThePlan) {
  Executable executable(context, services, tables, plan_of({1500, {launch(0), {}}}), true);
  for (u64 count = 1; count <= 10; ++count) replay(executable, count);
  replay(executable, 10);
  EXPECT_EQ(notes.instantiations, 1);
  EXPECT_EQ(notes.patches, 10);
}

TEST_F(Submission, GridsFollowTheCountsAndAreNeverEmpty) {
  Executable executable(context, services, tables, plan_of({{launch(2), {}}, {launch(0), {}}}), true);
  replay(executable, 0);
  replay(executable, 750);
  EXPECT_THAT(notes.node_blocks, ElementsAre(1, 10, 1, 1, 10, 8));
}

TEST_F(Submission, EachQueueHasItsOwnTableWhichALaterPlanReuses) {
  const auto replay_on_two_queues = [&] {
    Executable executable(context, services, tables, plan_of({{launch(), {}}}), true);
    const u64 before = notes.next_address;
    for (const detail::QueueIndex index : {0, 1, 0, 1}) replay(executable, 1, index);
    return (notes.next_address - before) / 512;
  };
  EXPECT_EQ(replay_on_two_queues(), 2);
  EXPECT_EQ(replay_on_two_queues(), 0);
}

TEST_F(Submission, ACopyWithinHostMemoryIsAKernelSoThatNothingWaits) {
  queue.copy({&on_host, 64}, {&on_host, 128}, 4);
  queue.copy({&on_device, 0}, {&on_host, 128}, 4);
  EXPECT_THAT(notes.commands, ElementsAre("kernel", "copy"));
}

TEST_F(Submission, OnlyAnAlignedBulkReadIsAKernel) {
  queue.copy({&on_device, 0}, {&on_host, 0}, 1 << 22);
  queue.copy({&on_device, 4}, {&on_host, 0}, 1 << 22);
  queue.copy({&on_host, 0}, {&on_device, 0}, 1 << 22);
  EXPECT_THAT(notes.commands, ElementsAre("kernel", "copy", "copy"));
}

TEST_F(Submission, AKernelStartsEarlyOnlyBehindAnotherKernel) {
  const Queue other(context, services, {&on_host, 128}, true);
  queue.launch(program->dispatch(1), nullptr);
  queue.follow(other, 5);
  queue.launch(program->dispatch(1), nullptr);
  queue.copy({&on_device, 0}, {&on_device, 1 << 24}, 1 << 24);
  queue.launch(program->dispatch(1), nullptr);
  queue.launch(program->dispatch(1), nullptr);
  EXPECT_THAT(notes.commands, ElementsAre("kernel", "wait 5", "kernel", "copy", "kernel", "early kernel"));
}

TEST_F(Submission, ASignalThatFailsUsesUpNoPoint) {
  notes.answer = Result::out_of_memory;
  EXPECT_TRUE(test::fails_with(ErrorCode::out_of_memory, {"CUDA could not"}, [&] { queue.signal(); }));
  notes.answer = Result::success;
  queue.signal();
  EXPECT_THAT(notes.commands, ElementsAre("write 1"));
}

TEST_F(Submission, AWaitEndsAtItsTimeoutOrWithTheDeviceLostForGood) {
  queue.signal();
  notes.answer = Result::not_ready;
  EXPECT_FALSE(queue.wait(1, 0ns));
  EXPECT_FALSE(queue.wait(1, 3ms));
  constexpr auto kIllegalAddress = static_cast<Result>(700);
  for (const Result answer : {kIllegalAddress, Result::not_ready}) {
    notes.answer = answer;
    EXPECT_TRUE(test::fails_with(ErrorCode::device_lost, {"700"},
                                 [&] { static_cast<void>(queue.wait(1, std::chrono::nanoseconds::max())); }));
    EXPECT_TRUE(test::fails_with(ErrorCode::device_lost, {"700"}, [&] { static_cast<void>(queue.reached()); }));
  }
}

}  // namespace
}  // namespace reprise::cuda
