#include "runtime/profiling/traced_backend.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "runtime/profiling/device_timeline.hpp"

namespace reprise::detail {
namespace {

using Clock = TraceFile::Clock;
using Label = TraceFile::Label;

constexpr std::size_t kMaxNamedKernels = 16;

struct TracedExecutable final : Executable {
  std::unique_ptr<Executable> inner;
  Label label;
};

/// Counts the launches, those in a loop once, and lists the first few kernels.
void survey(const std::vector<PlanStep>& steps, u64& launches, std::vector<std::string>& kernels) {
  for (const PlanStep& step : steps) {
    if (const auto* loop = std::get_if<PlanLoop>(&step.work)) {
      survey(loop->body, launches, kernels);
      continue;
    }
    ++launches;
    const std::string& name = std::get<PlanLaunch>(step.work).program->name_in_trace;
    if (kernels.size() < kMaxNamedKernels && std::ranges::count(kernels, name) == 0) kernels.push_back(name);
  }
}

std::string_view direction_of(Place from, Place to) {
  const bool is_from_host = from.memory->host != nullptr;
  if (is_from_host == (to.memory->host != nullptr)) return R"("copy")";
  return is_from_host ? R"("copy to device")" : R"("copy to host")";
}

class TracedBackend final : public Backend {
 public:
  TracedBackend(std::unique_ptr<Backend> inner, std::shared_ptr<TraceFile> file)
      : inner_(std::move(inner)), file_(std::move(file)), timeline_(*inner_, *file_) {}
  TracedBackend(const TracedBackend&) = delete;
  TracedBackend& operator=(const TracedBackend&) = delete;
  ~TracedBackend() override { file_->flush(); }

  [[nodiscard]] const DeviceInfo& info() const override { return inner_->info(); }
  [[nodiscard]] ir::LoweringOptions lowering() const override { return inner_->lowering(); }
  std::string source(const ir::Kernel& kernel) override { return inner_->source(kernel); }
  MemoryChecker* check_memory() override { return inner_->check_memory(); }
  Forwarder* forwarder() override { return inner_->forwarder(); }
  Interop* interop() override { return inner_->interop(); }
  void stamp(QueueIndex queue, Place to) override { inner_->stamp(queue, to); }
  [[nodiscard]] std::chrono::nanoseconds time_between(u64 from, u64 to) const override {
    return inner_->time_between(from, to);
  }

  std::unique_ptr<Memory> allocate(MemoryKind kind, u64 size_bytes) override {
    const Clock::time_point begin = Clock::now();
    std::unique_ptr<Memory> memory = inner_->allocate(kind, size_bytes);
    add_call({"allocate", kind == MemoryKind::device ? R"("allocate")" : R"("allocate on host")",
              fmt::format(R"("bytes":{})", size_bytes)},
             begin);
    return memory;
  }

  std::shared_ptr<Program> compile(const ir::Kernel& kernel, Variant variant) override {
    const Clock::time_point begin = Clock::now();
    std::shared_ptr<Program> program = inner_->compile(kernel, variant);
    program->name_in_trace = json_string(kernel.name);
    add_call({"compile", json_string("compile " + kernel.name)}, begin);
    return program;
  }

  std::unique_ptr<Executable> instantiate(std::shared_ptr<const Plan> plan) override {
    u64 launches = 0;
    std::vector<std::string> kernels;
    survey(plan->steps, launches, kernels);
    std::string list;
    for (const std::string& name : kernels) list.append(list.empty() ? "" : ",").append(name);

    auto executable = std::make_unique<TracedExecutable>();
    executable->label = Label{"replay", fmt::format(R"("replay {}")", ++recordings_),
                              fmt::format(R"("launches":{},"kernels":[{}])", launches, list)};
    const Clock::time_point begin = Clock::now();
    executable->inner = inner_->instantiate(std::move(plan));
    add_call({"compile", R"("instantiate")", executable->label.arguments}, begin);
    return executable;
  }

  Point reached(QueueIndex queue) override {
    const Point point = inner_->reached(queue) - DeviceTimeline::kOwnPoints;
    timeline_.collect();
    return point;
  }

  bool wait(QueueIndex queue, Point point, std::chrono::nanoseconds timeout) override {
    const Clock::time_point begin = Clock::now();
    const bool is_reached = inner_->wait(queue, point + DeviceTimeline::kOwnPoints, timeout);
    if (timeout.count() > 0) add_call({"wait", R"("wait")", fmt::format(R"("queue":{})", queue)}, begin);
    timeline_.collect();
    return is_reached;
  }

  void launch(QueueIndex queue, const Launch& launch) override {
    const LaunchGrid& grid = launch.grid;
    const std::string arguments = fmt::format(R"("{}{}":[{},{},{}])", grid.count_address != 0 ? "most_" : "",
                                              grid.unit == GridUnit::groups ? "groups" : "threads", grid.counts[0],
                                              grid.counts[1], grid.counts[2]);
    command(queue, {"launch", launch.program->name_in_trace, arguments}, [&] { inner_->launch(queue, launch); });
  }

  void copy(QueueIndex queue, Place from, Place to, u64 size_bytes) override {
    command(queue, {"copy", std::string(direction_of(from, to)), fmt::format(R"("bytes":{})", size_bytes)},
            [&] { inner_->copy(queue, from, to, size_bytes); });
  }

  void replay(QueueIndex queue, Executable& executable, std::span<const u64> words) override {
    auto& own = static_cast<TracedExecutable&>(executable);
    command(queue, own.label, [&] { inner_->replay(queue, *own.inner, words); });
  }

  void signal(QueueIndex queue) override { timeline_.signal(queue); }

  void follow(QueueIndex queue, QueueIndex other, Point point) override {
    inner_->follow(queue, other, point + DeviceTimeline::kOwnPoints);
  }

 private:
  void add_call(const Label& label, Clock::time_point begin) {
    file_->add(file_->thread_track(), label, begin, Clock::now());
  }

  void command(QueueIndex queue, const Label& label, FunctionRef<void()> enqueue) {
    const Clock::time_point begin = Clock::now();
    timeline_.time(queue, label, enqueue);
    add_call({"issue", label.name, fmt::format(R"("queue":{})", queue)}, begin);
  }

  const std::unique_ptr<Backend> inner_;
  const std::shared_ptr<TraceFile> file_;
  DeviceTimeline timeline_;
  std::atomic<u64> recordings_{0};
};

}  // namespace

std::unique_ptr<Backend> traced(std::unique_ptr<Backend> backend, std::shared_ptr<TraceFile> file) {
  return std::make_unique<TracedBackend>(std::move(backend), std::move(file));
}

}  // namespace reprise::detail
