#include "backends/vulkan/submitter.hpp"

#include <algorithm>

#include "base/driver_clock.hpp"

namespace reprise::vulkan {
namespace {

using namespace std::chrono_literals;

/// A blocking wait wakes at least 30 us late on NVIDIA's driver. So a wait spins for this long, then sleeps between
/// looks, and blocks only once it has lasted `kBlockTime`.
constexpr auto kPollTime = 1ms;
/// How soon a blocked thread notices that the device is closing or the process exiting.
constexpr auto kBlockTime = 20ms;
constexpr auto kSleepTime = 50us;

}  // namespace

Submitter::Submitter(const Context& context)
    : context_(context), exit_duty_([this](Clock::time_point deadline) { wind_down(deadline); }) {
  const VkSemaphoreTypeCreateInfo timeline{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                           .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
  const VkSemaphoreCreateInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, .pNext = &timeline};
  for (u32 index = 0; index < detail::kQueueCount; ++index) {
    Queue& queue = queues_[index];
    context.GetDeviceQueue(context.device, context.adapter.queue_family, index % context.adapter.native_queues,
                           &queue.native);
    queue.semaphore = {context, context.CreateSemaphore, context.DestroySemaphore, info, "vkCreateSemaphore"};
  }
}

Submitter::~Submitter() {
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
  }
  changed_.notify_all();
  for (Queue& queue : queues_) {
    if (queue.resumer.joinable()) queue.resumer.join();
  }
  if (const DriverUse use; use) context_.DeviceWaitIdle(context_.device);
}

void Submitter::wind_down(Clock::time_point deadline) {
  const std::lock_guard lock(mutex_);
  is_closing_ = true;
  for (const Queue& queue : queues_) {
    if (!loss_ && queue.finished < queue.submitted) static_cast<void>(block(queue, queue.submitted, deadline));
  }
}

template <class Body>
auto Submitter::or_lose_device(const Body& body) {
  if (loss_) throw Error(*loss_);
  try {
    return body();
  } catch (const std::exception& cause) {
    if (!loss_) loss_.emplace(ErrorCode::device_lost, std::string("the Vulkan device was lost: ") + cause.what());
    throw Error(*loss_);
  }
}

void Submitter::lose_device(const Error& cause) {
  const std::lock_guard lock(mutex_);
  or_lose_device([&] { throw Error(cause); });
  throw Error(cause);
}

void Submitter::push(detail::QueueIndex queue, Item item) {
  const std::lock_guard lock(mutex_);
  or_lose_device([&] {
    queues_[queue].backlog.push_back(std::move(item));
    drain();
  });
}

void Submitter::drain() {
  for (bool has_moved = true; std::exchange(has_moved, false);) {
    for (Queue& queue : queues_) {
      while (!queue.backlog.empty() && take_first(queue)) {
        queue.backlog.pop_front();
        has_moved = true;
      }
    }
  }
  if (std::ranges::any_of(queues_, [](const Queue& queue) { return queue.awaited != 0; })) changed_.notify_all();
}

bool Submitter::take_first(Queue& queue) {
  Item& item = queue.backlog.front();
  if (auto* commands = std::get_if<VkCommandBuffer>(&item)) {
    submit(queue, {commands, 1});
  } else if (const auto* follow = std::get_if<Follow>(&item)) {
    const Queue& other = queues_[follow->queue];
    if (follow->point > other.reached + other.points.size()) return false;
    const Tick tick = follow->point <= other.reached ? other.finished : other.points[follow->point - other.reached - 1];
    queue.follows[follow->queue] = std::max(queue.follows[follow->queue], tick);
  } else if (std::holds_alternative<Signal>(item)) {
    if (std::ranges::max(queue.follows) != 0) submit(queue, {});
    queue.points.push_back(queue.submitted);
  } else {
    Rounds& rounds = *std::get<std::unique_ptr<Rounds>>(item);
    for (bool is_last = false; !is_last;) {
      queue.awaited = is_finished(queue, rounds.ready_at()) ? 0 : rounds.ready_at();
      if (queue.awaited != 0) {
        if (!queue.resumer.joinable()) queue.resumer = std::thread([this, &queue] { resume(queue); });
        return false;
      }
      round_.clear();
      is_last = rounds.next(round_, queue.submitted + 1);
      submit(queue, round_);
    }
  }
  return true;
}

void Submitter::submit(Queue& queue, std::span<const VkCommandBuffer> commands) {
  std::array<VkSemaphore, detail::kQueueCount> semaphores{};
  std::array<Tick, detail::kQueueCount> ticks{};
  std::array<VkPipelineStageFlags, detail::kQueueCount> stages{};
  u32 waits = 0;
  for (u32 other = 0; other < detail::kQueueCount; ++other) {
    if (queue.follows[other] == 0) continue;
    semaphores[waits] = queues_[other].semaphore;
    stages[waits] = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    ticks[waits++] = std::exchange(queue.follows[other], 0);
  }
  const Tick tick = queue.submitted + 1;
  VkSemaphore own = queue.semaphore;
  const VkTimelineSemaphoreSubmitInfo values{.sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                             .waitSemaphoreValueCount = waits,
                                             .pWaitSemaphoreValues = ticks.data(),
                                             .signalSemaphoreValueCount = 1,
                                             .pSignalSemaphoreValues = &tick};
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .pNext = &values,
                          .waitSemaphoreCount = waits,
                          .pWaitSemaphores = semaphores.data(),
                          .pWaitDstStageMask = stages.data(),
                          .commandBufferCount = static_cast<u32>(commands.size()),
                          .pCommandBuffers = commands.data(),
                          .signalSemaphoreCount = 1,
                          .pSignalSemaphores = &own};
  const detail::DriverCall call;
  check(context_.QueueSubmit(queue.native, 1, &info, VK_NULL_HANDLE), "vkQueueSubmit");
  queue.submitted = tick;
}

bool Submitter::is_finished(Queue& queue, Tick tick) {
  if (queue.finished < tick) {
    check(context_.GetSemaphoreCounterValue(context_.device, queue.semaphore, &queue.finished),
          "vkGetSemaphoreCounterValue");
    // Some drivers release all waiters of a lost device by setting the greatest value.
    if (queue.finished > queue.submitted) check(VK_ERROR_DEVICE_LOST, "vkGetSemaphoreCounterValue");
  }
  for (; !queue.points.empty() && queue.points.front() <= queue.finished; ++queue.reached) queue.points.pop_front();
  return queue.finished >= tick;
}

VkResult Submitter::block(const Queue& queue, Tick tick, Clock::time_point deadline) const {
  VkSemaphore semaphore = queue.semaphore;
  const VkSemaphoreWaitInfo info{
      .sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, .semaphoreCount = 1, .pSemaphores = &semaphore, .pValues = &tick};
  const auto wait = [&](std::chrono::nanoseconds time) {
    return context_.WaitSemaphores(context_.device, &info, static_cast<u64>(std::max(time, 0ns).count()));
  };
  // Threads that block in the driver together can take each other's wake-up, so all but one look and sleep.
  std::unique_lock turn(blocking_, std::try_to_lock);
  while (!turn.owns_lock()) {
    const VkResult result = wait(0ns);
    if (result != VK_TIMEOUT || Clock::now() >= deadline) return result;
    std::this_thread::sleep_for(kSleepTime);
    static_cast<void>(turn.try_lock());
  }
  return wait(deadline - Clock::now());
}

bool Submitter::await(std::unique_lock<std::mutex>& lock, Queue& queue, Tick tick, Clock::time_point deadline) {
  if (is_finished(queue, tick)) return true;
  // A software driver needs the core that polling would take.
  const bool polls = context_.adapter.info.kind != DeviceKind::software && queue.slow != tick;
  const Clock::time_point start = Clock::now();
  lock.unlock();
  VkResult result = VK_SUCCESS;
  Tick seen = 0;
  for (auto now = start; polls && result == VK_SUCCESS && seen < tick && now < deadline; now = Clock::now()) {
    if (now - start > kPollTime) std::this_thread::sleep_for(kSleepTime);
    result = context_.GetSemaphoreCounterValue(context_.device, queue.semaphore, &seen);
  }
  if (!polls) result = block(queue, tick, deadline);
  lock.lock();
  if (seen < tick && Clock::now() - start > kBlockTime / 2) queue.slow = tick;
  check(result, "vkWaitSemaphores");
  return is_finished(queue, tick);
}

void Submitter::resume(Queue& queue) {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return queue.awaited != 0 || is_closing_; });
    const DriverUse use;
    if (is_closing_ || !use) return;
    try {
      or_lose_device([&] {
        if (await(lock, queue, queue.awaited, Clock::now() + kBlockTime) && !is_closing_ && !loss_) drain();
      });
    } catch (const Error&) {
      // Every other call now reports the loss.
      return;
    }
  }
}

detail::Point Submitter::reached(detail::QueueIndex index) {
  const std::lock_guard lock(mutex_);
  Queue& queue = queues_[index];
  or_lose_device([&] { return is_finished(queue, queue.submitted); });
  return queue.reached;
}

bool Submitter::has_reached_tick(detail::QueueIndex queue, Tick tick) {
  const std::lock_guard lock(mutex_);
  return or_lose_device([&] { return is_finished(queues_[queue], tick); });
}

bool Submitter::wait(detail::QueueIndex index, detail::Point point, std::chrono::nanoseconds timeout) {
  const auto deadline = Clock::now() + std::min<std::chrono::nanoseconds>(timeout, 24h * 365);
  Queue& queue = queues_[index];
  std::unique_lock lock(mutex_);
  do {
    const DriverUse use;
    use.require();
    or_lose_device([&] {
      const auto soon = std::min(deadline, Clock::now() + kBlockTime);
      if (point <= queue.reached) return;
      if (point <= queue.reached + queue.points.size()) {
        await(lock, queue, queue.points[point - queue.reached - 1], soon);
        return;
      }
      // This thread is awake already, so it moves the backlog on itself, and still can when the resumers have stopped.
      Queue* first = &queue;
      while (first->awaited == 0) first = &queues_[std::get<Follow>(first->backlog.front()).queue];
      if (await(lock, *first, first->awaited, soon) && !loss_) drain();
    });
  } while (point > queue.reached && Clock::now() < deadline);
  return point <= queue.reached;
}

}  // namespace reprise::vulkan
