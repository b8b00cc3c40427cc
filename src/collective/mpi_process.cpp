#include "collective/mpi_process.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <reprise/error.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <limits>
#include <mutex>
#include <thread>

namespace reprise::collective {
namespace {

using namespace std::chrono_literals;

// A sleep overshoots by some 50 us, so short waits only yield. Longer ones sleep for a small part of their length.
constexpr auto kYieldTime = 1ms;
constexpr auto kLongestSleep = 1ms;
constexpr int kSleepDivisor = 32;

// Ending MPI waits for every rank. One that exits without it makes the launcher end the job, as a failure should.
void end_after_success(int status, void* starter) {
  if (status == 0 && reinterpret_cast<std::intptr_t>(starter) == getpid() && !has_mpi_ended()) MPI_Finalize();
}

}  // namespace

bool has_mpi_ended() {
  int has_ended = 0;
  MPI_Finalized(&has_ended);
  return has_ended != 0;
}

void start_mpi() {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (has_mpi_ended()) throw Error(ErrorCode::invalid_state, "Communicator: MPI_Finalize has been called");
  int has_started = 0;
  MPI_Initialized(&has_started);
  if (has_started != 0) return;
  int threads = 0;
  check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &threads));
  on_exit(end_after_success, reinterpret_cast<void*>(std::intptr_t{getpid()}));
}

void check_mpi(int status) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> words{};
  int length = 0;
  MPI_Error_string(status, words.data(), &length);
  throw Error(ErrorCode::invalid_state, fmt::format("MPI failed: {}", words.data()));
}

int mpi_count(u64 count) {
  constexpr int kMost = std::numeric_limits<int>::max();
  if (count <= kMost) return static_cast<int>(count);
  throw Error(ErrorCode::too_large,
              fmt::format("expected at most {} elements in one message, received {}", kMost, count));
}

void wait_politely(detail::FunctionRef<bool()> is_done) {
  using Clock = std::chrono::steady_clock;
  for (const Clock::time_point start = Clock::now(); !is_done();) {
    const Clock::duration waited = Clock::now() - start;
    if (waited < kYieldTime) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::min<Clock::duration>(waited / kSleepDivisor, kLongestSleep));
    }
  }
}

OpaqueType::OpaqueType(u32 size_bytes) {
  check_mpi(MPI_Type_contiguous(mpi_count(size_bytes), MPI_BYTE, &type_));
  check_mpi(MPI_Type_commit(&type_));
}

}  // namespace reprise::collective
