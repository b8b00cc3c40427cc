#include "backends/cuda/service_kernels.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "backends/cuda/prelude.hpp"

namespace reprise::cuda {
namespace {

enum Entry : u8 { kCopy, kStamp, kFillFew, kFillMany };

constexpr std::string_view kCode = R"(
struct Copy { u64 from, to, size_bytes; };

// No cache may answer for host memory.
template <class Word> INLINE void copy_as(const Copy& copy) {
  const Word* from = reinterpret_cast<const Word*>(global(copy.from));
  Word* to = reinterpret_cast<Word*>(global(copy.to));
  for (u64 i = blockIdx.x * blockDim.x + threadIdx.x; i < copy.size_bytes / sizeof(Word); i += gridDim.x * blockDim.x) {
    to[i] = __ldcv(from + i);
  }
}

extern "C" __global__ void reprise_copy(const Copy copy) {
  EarlierLaunches(0).wait();
  const u64 misalignment = copy.from | copy.to | copy.size_bytes;
  if (misalignment % 16 == 0) copy_as<uint4>(copy);
  else if (misalignment % 8 == 0) copy_as<u64>(copy);
  else if (misalignment % 4 == 0) copy_as<u32>(copy);
  else copy_as<u8>(copy);
}

extern "C" __global__ void reprise_stamp(u64 address) {
  u64 nanoseconds;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  *reinterpret_cast<u64*>(global(address)) = nanoseconds;
}

template <u32 kWords> struct Fill { u64 address, count, words[kWords]; };

template <u32 kWords> INLINE void fill_words(const Fill<kWords>& fill) {
  if (threadIdx.x < fill.count) reinterpret_cast<u64*>(global(fill.address))[threadIdx.x] = fill.words[threadIdx.x];
}
extern "C" __global__ void reprise_fill_small_table(const __grid_constant__ Fill<kFewWords> fill) { fill_words(fill); }
extern "C" __global__ void reprise_fill_table(const __grid_constant__ Fill<kMostWords> fill) { fill_words(fill); }
)";

}  // namespace

Source ServiceKernels::source() {
  return {fmt::format("{}\nconstexpr u32 kFewWords = {}, kMostWords = {};\n{}", prelude_for(kCode),
                      FillParameter::kFewWords, FillParameter::kMostWords, kCode),
          "reprise_copy"};
}

ServiceKernels::ServiceKernels(const Context& context, std::span<const std::byte> image)
    : module_(context, image),
      copy_(module_.function(kEntries[kCopy])),
      stamp_(module_.function(kEntries[kStamp])),
      fill_few_(module_.function(kEntries[kFillFew])),
      fill_many_(module_.function(kEntries[kFillMany])) {}

Dispatch ServiceKernels::copy(u64 size_bytes) const {
  constexpr u32 kThreads = 256;
  // Enough to fill the bus: an H100 read back 42 GB/s with 8, 46 with 32 and 49 with 256.
  constexpr u64 kMostBlocks = 64;
  return {copy_, static_cast<u32>(std::min(size_bytes / (kThreads * sizeof(u64)) + 1, kMostBlocks)), kThreads};
}

Dispatch ServiceKernels::fill(u64 word_count) const {
  const bool are_few = word_count <= FillParameter::kFewWords;
  return {are_few ? fill_few_ : fill_many_, 1, are_few ? 64U : 512U};
}

}  // namespace reprise::cuda
