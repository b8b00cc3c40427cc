#include "runtime/transfers/host_copier.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstring>
#include <thread>

#include "base/cores.hpp"
#include "base/numbers.hpp"
#include "base/store_fence.hpp"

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

#if defined(__x86_64__)
constexpr u64 kLineBytes = 64;

// Stores that bypass the cache save reading the destination first, which is a third of a large copy's traffic.
void stream_line(std::byte* to, const std::byte* from) {
  const auto* source = reinterpret_cast<const __m128i*>(from);
  const __m128i parts[] = {_mm_loadu_si128(source), _mm_loadu_si128(source + 1), _mm_loadu_si128(source + 2),
                           _mm_loadu_si128(source + 3)};
  for (u32 part = 0; part < std::size(parts); ++part)
    _mm_stream_si128(reinterpret_cast<__m128i*>(to) + part, parts[part]);
}

// A core prefetches within each page apart, so it reads several at once faster than one.
u64 stream_lines(std::byte* to, const std::byte* from, u64 size_bytes) {
  constexpr u64 kPageBytes = kibibytes(4);
  constexpr u64 kStrideBytes = 4 * kPageBytes;
  u64 done = std::min<u64>(size_bytes, (0 - reinterpret_cast<std::uintptr_t>(to)) % kLineBytes);
  std::memcpy(to, from, done);
  for (; done + kStrideBytes <= size_bytes; done += kStrideBytes) {
    for (u64 line = done; line < done + kPageBytes; line += kLineBytes) {
      for (u64 at = line; at < line + kStrideBytes; at += kPageBytes) stream_line(to + at, from + at);
    }
  }
  for (; done + kLineBytes <= size_bytes; done += kLineBytes) stream_line(to + done, from + done);
  return done;
}
#else
u64 stream_lines(std::byte*, const std::byte*, u64) { return 0; }
#endif

void stream_copy(std::byte* to, const std::byte* from, u64 size_bytes) {
  const u64 done = stream_lines(to, from, size_bytes);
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

u32 HostCopier::default_helper_threads() { return std::clamp<u32>(allowed_cores() / 2, 1, kMaxThreads) - 1; }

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
