#include "runtime/compile_pool.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "base/cores.hpp"

namespace reprise::detail {
namespace {

// Each compilation takes some hundred megabytes at its peak.
constexpr std::size_t kMostThreads = 16;
constexpr std::chrono::milliseconds kIdleTime{200};
// A compiler that hangs must not keep the process alive.
constexpr std::chrono::seconds kPatienceAtExit{10};

// Zero until the pool exists. A forked child has none of its threads, and may find its lock held.
std::atomic<pid_t> owner{0};
std::atomic<bool> is_closed{false};

class Pool {
 public:
  /// Never destroyed, since its threads are not joined.
  static Pool& instance() {
    static Pool* const pool = std::make_unique<Pool>().release();
    return *pool;
  }

  Pool() {
    owner = getpid();
    std::atexit(close);
  }

  static void close() {
    if (owner != getpid() || is_closed.exchange(true)) return;
    Pool& pool = instance();
    std::unique_lock lock(pool.mutex_);
    pool.has_ended_.wait_for(lock, kPatienceAtExit, [&] { return pool.busy_ == 0; });
  }

  [[nodiscard]] std::size_t capacity() const { return capacity_; }

  void post(std::function<void()> task) {
    if (owner != getpid() || is_closed) return;
    const std::lock_guard lock(mutex_);
    if (threads_ < capacity_ && threads_ - busy_ <= tasks_.size()) start_thread();
    if (threads_ == 0) return;
    tasks_.push_back(std::move(task));
    has_task_.notify_one();
  }

 private:
  void start_thread() {
    try {
      std::thread([this] { serve(); }).detach();
      ++threads_;
    } catch (const std::system_error&) {
      // Whoever needs a task's result does the task itself.
      return;
    }
  }

  void serve() {
    pthread_setname_np(pthread_self(), "reprise-compile");
    std::fesetenv(FE_DFL_ENV);
    std::unique_lock lock(mutex_);
    while (has_task_.wait_for(lock, kIdleTime, [&] { return !tasks_.empty(); }) && !is_closed) {
      std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      ++busy_;
      lock.unlock();
      task();
      // What it holds may call a driver as it goes.
      task = nullptr;
      lock.lock();
      --busy_;
      has_ended_.notify_all();
    }
    --threads_;
  }

  const std::size_t capacity_ = std::min(std::size_t{allowed_cores()}, kMostThreads);
  std::mutex mutex_;
  std::condition_variable has_task_;
  std::condition_variable has_ended_;
  std::deque<std::function<void()>> tasks_;
  std::size_t threads_ = 0;
  std::size_t busy_ = 0;
};

/// Compilers make statics as they first run, and so lose them before our exit handler is called. The main thread's
/// `thread_local`s go before any.
struct ExitWatch {
  ~ExitWatch() {
    if (gettid() == getpid()) Pool::close();
  }
};

[[maybe_unused]] const bool kIsWatching = [] {
  thread_local const ExitWatch watch;
  return true;
}();

/// One call of `compile_in_parallel`. Helpers that come late find no index left, and never touch `task`.
class Batch : public std::enable_shared_from_this<Batch> {
 public:
  Batch(std::size_t count, FunctionRef<void(std::size_t)> task) : task_(task), end_(count) {}

  void work() {
    std::unique_lock lock(mutex_);
    // Each worker calls in one more, so tasks that turn out to be cached wake few threads.
    bool calls_help = end_ > next_ + 1 && ++workers_ < Pool::instance().capacity();
    while (next_ < end_) {
      const std::size_t index = next_++;
      ++running_;
      lock.unlock();
      std::exception_ptr error;
      try {
        if (std::exchange(calls_help, false)) Pool::instance().post([self = shared_from_this()] { self->work(); });
        task_(index);
      } catch (...) {
        error = std::current_exception();
      }
      lock.lock();
      if (error && index < end_) {
        end_ = index;
        error_ = std::move(error);
      }
      if (--running_ == 0) is_idle_.notify_all();
    }
  }

  void finish() {
    std::unique_lock lock(mutex_);
    is_idle_.wait(lock, [&] { return running_ == 0; });
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  }

 private:
  const FunctionRef<void(std::size_t)> task_;
  std::mutex mutex_;
  std::condition_variable is_idle_;
  std::size_t next_ = 0;
  std::size_t end_;
  std::size_t running_ = 0;
  std::size_t workers_ = 0;
  std::exception_ptr error_;
};

}  // namespace

void compile_in_parallel(std::size_t count, FunctionRef<void(std::size_t)> task) {
  const auto batch = std::make_shared<Batch>(count, task);
  batch->work();
  batch->finish();
}

void compile_in_background(std::function<void()> task) { Pool::instance().post(std::move(task)); }

bool is_compile_pool_closed() { return is_closed; }

}  // namespace reprise::detail
