#include "remote/worker/reporter.hpp"

#include <cstring>

#include "base/errors.hpp"
#include "remote/transport/spin.hpp"

namespace reprise::detail::remote {
namespace {

// Of reads and writes in flight: enough to keep a link busy in both directions.
constexpr u64 kMaxStagedBytes = mebibytes(64);

}  // namespace

OldestWork::Piece::Piece(OldestWork& all) : all_(all) {
  const std::lock_guard lock(all_.mutex_);
  start_ = all_.starts_.insert(all_.starts_.end(), std::chrono::steady_clock::now());
  all_.clock_.set(all_.starts_.front());
}

OldestWork::Piece::~Piece() {
  const std::lock_guard lock(all_.mutex_);
  all_.starts_.erase(start_);
  if (all_.starts_.empty()) {
    all_.clock_.stop();
  } else {
    all_.clock_.set(all_.starts_.front());
  }
}

Reporter::Reporter(Connection& connection, DeviceState& device, OldestWork& work, u32 max_queued_commands)
    : connection_(connection), device_(device), work_(work), max_queued_commands_(max_queued_commands) {}

Reporter::~Reporter() {
  end();
  device_.scheduler.close();
  for (Queue& queue : queues_) {
    if (queue.thread.joinable()) queue.thread.join();
  }
}

void Reporter::end() {
  const std::lock_guard lock(mutex_);
  has_ended_ = true;
  has_room_.notify_all();
  for (Queue& queue : queues_) queue.has_news.notify_all();
}

void Reporter::wait_for_room() {
  std::unique_lock lock(mutex_);
  has_room_.wait(
      lock, [&] { return has_ended_ || (queued_items_ < max_queued_commands_ && staged_bytes_ < kMaxStagedBytes); });
  if (has_ended_) throw Error(connection_.failure().value());
}

void Reporter::push(QueueIndex index, Item item) {
  Queue& queue = queues_[index];
  if (!queue.thread.joinable()) queue.thread = std::thread([this, index] { serve(index); });
  queue.items.push_back(std::move(item));
  ++queued_items_;
  queue.has_items = true;
  queue.has_news.notify_one();
}

void Reporter::add(QueueIndex queue, Issued command) {
  const std::lock_guard lock(mutex_);
  if (command.staged) staged_bytes_ += command.staged->size_bytes();
  push(queue, std::move(command));
}

void Reporter::signal(QueueIndex queue, Moment moment) {
  const std::lock_guard lock(mutex_);
  queues_[queue].signals.push_back(moment);
  push(queue, Signal{});
}

Moment Reporter::follow(QueueIndex queue, QueueIndex other, Point point) {
  const std::lock_guard lock(mutex_);
  const Queue& followed = queues_[other];
  if (point <= followed.reported) return {};
  demand(other != queue && point - followed.reported <= followed.signals.size(),
         "a queue follows itself, or a point that was not signalled");
  push(queue, Follow{other, point});
  return followed.signals[point - followed.reported - 1];
}

void Reporter::serve(QueueIndex index) {
  Queue& queue = queues_[index];
  const auto can_go_on = [&] {
    if (queue.items.empty()) return false;
    const auto* follow = std::get_if<Follow>(&queue.items.front());
    return follow == nullptr || queues_[follow->other].reported >= follow->point;
  };
  try {
    std::unique_lock lock(mutex_);
    while (true) {
      if (queue.items.empty()) {
        queue.has_items = false;
        lock.unlock();
        spin_until([&] { return queue.has_items.load(); });
        lock.lock();
      }
      queue.has_news.wait(lock, [&] { return has_ended_ || can_go_on(); });
      if (has_ended_) return;
      const Item item = std::move(queue.items.front());
      queue.items.pop_front();
      lock.unlock();
      const auto* command = std::get_if<Issued>(&item);
      const bool is_signal = std::holds_alternative<Signal>(item);
      if (command != nullptr) report(index, *command);
      if (is_signal)
        reply(connection_, true, [&](Builder& builder) { return protocol::CreateReached(builder, index); });
      lock.lock();
      if (is_signal) {
        ++queue.reported;
        queue.signals.pop_front();
        for (Queue& other : queues_) {
          if (!other.items.empty()) other.has_news.notify_one();
        }
      }
      if (command != nullptr && command->staged) staged_bytes_ -= command->staged->size_bytes();
      --queued_items_;
      has_room_.notify_one();
    }
  } catch (...) {
    connection_.close(current_error("the worker").what());
    end();
  }
}

void Reporter::report(QueueIndex queue, const Issued& command) {
  {
    const OldestWork::Piece piece(work_);
    device_.scheduler.wait("the worker", command.moment);
  }
  device_.printing.deliver();
  const Verdict& verdict = *command.verdict;
  if (command.refusal || verdict.failure) {
    const Error& error = command.refusal ? *command.refusal : verdict.failure->cause();
    return reply(connection_, false, [&](Builder& builder) {
      return protocol::CreateFailed(builder, queue, command.number, write_error(builder, error));
    });
  }
  const auto send = [&](Bytes bytes) {
    reply(
        connection_, false, [&](Builder& builder) { return protocol::CreateData(builder, queue, command.number); },
        bytes);
  };
  std::optional<u64> number = verdict.skipped_element;
  if (command.is_stamp) {
    u64 stamp = 0;
    std::memcpy(&stamp, command.staged->host(), sizeof stamp);
    number = nanoseconds_of(stamp);
  }
  if (number) send(std::as_bytes(std::span(&*number, 1)));
  if (command.result_bytes > 0) send({command.staged->host(), command.result_bytes});
}

u64 Reporter::nanoseconds_of(u64 stamp) {
  const std::lock_guard lock(mutex_);
  last_nanoseconds_ += static_cast<u64>(device_.backend->time_between(last_stamp_.value_or(stamp), stamp).count());
  last_stamp_ = stamp;
  return last_nanoseconds_;
}

}  // namespace reprise::detail::remote
