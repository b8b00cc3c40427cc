#include "graph/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include "base/cores.hpp"

namespace reprise::graph {

u32 host_threads() {
  // These loops wait on memory, which more threads do not speed up.
  constexpr u32 kMostThreads = 32;
  return std::min(detail::allowed_cores(), kMostThreads);
}

void for_each_block(u64 count, u64 block_size, detail::FunctionRef<void(u64, u64)> body) {
  std::atomic<u64> next = 0;
  const auto work = [&] {
    for (u64 begin = next.fetch_add(block_size); begin < count; begin = next.fetch_add(block_size)) {
      body(begin, std::min(begin + block_size, count));
    }
  };
  std::vector<std::future<void>> others;
  for (u64 thread = 1; thread * block_size < count && thread < host_threads(); ++thread) {
    // Where no thread can be started, the task is deferred, and then finds the work done.
    others.push_back(std::async(std::launch::async | std::launch::deferred, work));
  }
  work();
  for (std::future<void>& other : others) other.get();
}

}  // namespace reprise::graph
