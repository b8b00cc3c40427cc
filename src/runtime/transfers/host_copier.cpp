#include "runtime/transfers/host_copier.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstring>
#include <thread>

#include "base/numbers.hpp"

#if defined(__x86_64__)
#include <emmintrin.h>
#endif

namespace reprise::detail {
namespace {

constexpr u64 kPieceBytes = kibibytes(128);
constexpr u64 kLeastSharedBytes = kibibytes(1024);
constexpr u32 kMaxThreads = 8;
// Longer than the gap between two chunks of one transfer, so helpers stay awake for all of it.
constexpr std::chrono::microseconds kSpin{300};

// Stores that bypass the cache save reading the destination first, which is a third of a large copy's traffic.
void stream_copy(std::byte* to, const std::byte* from, u64 size_bytes) {
  u64 done = 0;
#if defined(__x86_64__)
  constexpr u64 kLineBytes = 64;
  done = std::min<u64>(size_bytes, (kLineBytes - reinterpret_cast<std::uintptr_t>(to) % kLineBytes) % kLineBytes);
  std::memcpy(to, from, done);
  for (; done + kLineBytes <= size_bytes; done += kLineBytes) {
    for (u64 part = done; part < done + kLineBytes; part += sizeof(__m128i)) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + part),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + part)));
    }
  }
#endif
  std::memcpy(to + done, from + done, size_bytes - done);
  fence_stores();
}

struct Job {
  std::byte* to = nullptr;
  const std::byte* from = nullptr;
  u64 size_bytes = 0;
  std::atomic<u64> claimed_bytes{0};
  std::atomic<u64> copied_bytes{0};

  void work() {
    for (u64 offset = claimed_bytes.fetch_add(kPieceBytes); offset < size_bytes;
         offset = claimed_bytes.fetch_add(kPieceBytes)) {
      const u64 bytes = std::min(kPieceBytes, size_bytes - offset);
      stream_copy(to + offset, from + offset, bytes);
      copied_bytes += bytes;
    }
  }
};

}  // namespace

void fence_stores() {
#if defined(__x86_64__)
  _mm_sfence();
#elif defined(__aarch64__)
  __asm__ volatile("dsb st" ::: "memory");
#else
  std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
}

// The threads share this and are never joined, so neither a handle's destructor nor exit waits for them.
struct HostCopier::Crew {
  std::mutex mutex;
  std::condition_variable wake;
  std::shared_ptr<Job> job;
  std::atomic<u64> jobs_posted{0};

  /// A null job dismisses the crew.
  void post(std::shared_ptr<Job> next) {
    {
      const std::lock_guard lock(mutex);
      job = std::move(next);
      ++jobs_posted;
    }
    wake.notify_all();
  }

  void serve() {
    for (u64 seen = 0;;) {
      const auto deadline = std::chrono::steady_clock::now() + kSpin;
      while (jobs_posted == seen && std::chrono::steady_clock::now() < deadline) {
      }
      std::unique_lock lock(mutex, std::try_to_lock);
      // All helpers arrive at once, and sleeping on the lock would take longer than their share of the copy.
      while (!lock.owns_lock() && !lock.try_lock()) std::this_thread::yield();
      wake.wait(lock, [&] { return jobs_posted != seen; });
      seen = jobs_posted;
      const std::shared_ptr<Job> current = job;
      lock.unlock();
      if (!current) return;
      current->work();
    }
  }
};

u32 HostCopier::default_helper_threads() {
  cpu_set_t allowed;
  const int cores = sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  return std::clamp<u32>(static_cast<u32>(cores) / 2, 1, kMaxThreads) - 1;
}

HostCopier::HostCopier(u32 helper_threads) : helper_threads_(helper_threads), crew_(std::make_shared<Crew>()) {}

HostCopier::~HostCopier() { crew_->post(nullptr); }

void HostCopier::copy(std::byte* to, const std::byte* from, u64 size_bytes) {
  if (size_bytes < kLeastSharedBytes || helper_threads_ == 0) {
    std::memcpy(to, from, size_bytes);
    fence_stores();
    return;
  }
  std::call_once(started_, [&] {
    for (u32 index = 0; index < helper_threads_; ++index) std::thread([crew = crew_] { crew->serve(); }).detach();
  });
  const auto job = std::make_shared<Job>();
  job->to = to;
  job->from = from;
  job->size_bytes = size_bytes;
  crew_->post(job);
  job->work();
  while (job->copied_bytes < size_bytes) std::this_thread::yield();
}

}  // namespace reprise::detail
