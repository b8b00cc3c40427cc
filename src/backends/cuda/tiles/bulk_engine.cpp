#include "backends/cuda/tiles/bulk_engine.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/numbers.hpp"
#include "ir/tiles.hpp"

namespace reprise::cuda {
namespace {

// The limits of sm_90.
constexpr u32 kMostSharedBytes = 227 * 1024;
constexpr u32 kMostResidentThreads = 2048;
constexpr u32 kMostMultiprocessors = 144;

constexpr u32 kMapBytes = 128;
/// One for each batch that may be pending, and one for the batch that is being issued.
constexpr u32 kBarriers = ir::kMostPendingCopies + 1;

constexpr std::string_view kEngine = R"(
// The copy engine reads maps from global memory, so each running block borrows a slot there.
__device__ __align__(128) u8 source_maps[kSlots][kMaps][128];
__device__ u32 slot_is_taken[kSlots];

#define SET_FIELD(field, rest, ...) \
  asm volatile("tensormap.replace.tile." field " [%0], " rest ";" :: "r"(draft), __VA_ARGS__ : "memory")
#define SET_WORD(name, rest, ...) SET_FIELD(name ".shared::cta.b1024.b32", rest, __VA_ARGS__)
#define SET_LONG(name, rest, ...) SET_FIELD(name ".shared::cta.b1024.b64", rest, __VA_ARGS__)

// The first thread makes all the copies and waits for them. The others learn of them by the next barrier.
struct BulkEngine {
  static constexpr u32 kNoSlot = ~0u;
  // In shared memory: a draft of each map, and then the barriers.
  u32 room;
  u32 slot = kNoSlot, ended = 0, awaited = 0;

  INLINE u32 barrier(u32 batch) const { return room + kMaps * 128 + batch % kBarriers * 8; }

  INLINE explicit BulkEngine(u8* bytes) : room(__cvta_generic_to_shared(bytes)) {
    if (threadIdx.x != 0) return;
    for (u32 batch = 0; batch < kBarriers; ++batch) {
      asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" :: "r"(barrier(batch)) : "memory");
    }
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }
  INLINE ~BulkEngine() {
    if (threadIdx.x == 0 && slot != kNoSlot) atomicExch(&slot_is_taken[slot], 0);
  }

  // A size of 0 says that no copy will use the map.
  template <u32 kRows, u32 kWidth, u32 kPanels> INLINE void describe(u32 map, u64 address, u32 size, u64 stride) {
    if (threadIdx.x >= 32) return;
    const u32 draft = room + map * 128;
    asm volatile("st.shared.u32 [%0], 0;" :: "r"(draft + threadIdx.x * 4) : "memory");
    __syncwarp();
    if (threadIdx.x == 0 && size != 0) {
      SET_LONG("global_address", "%1", "l"(address));
      SET_WORD("rank", "%1", "n"(2));
      SET_WORD("box_dim", "0, %1", "n"(kWidth));
      SET_WORD("box_dim", "1, %1", "n"(kRows));
      SET_WORD("box_dim", "2, %1", "n"(kPanels));
      SET_WORD("global_dim", "0, %1", "r"(size));
      SET_WORD("global_dim", "1, %1", "n"(kRows));
      SET_WORD("global_dim", "2, %1", "n"(kPanels));
      SET_LONG("global_stride", "0, %1", "l"(2 * stride));
      SET_LONG("global_stride", "1, %1", "l"(u64(2 * kWidth)));
      SET_WORD("element_stride", "0, %1", "n"(1));
      SET_WORD("element_stride", "1, %1", "n"(1));
      SET_WORD("element_stride", "2, %1", "n"(1));
      // Elements of 16 bits, and a swizzle as wide as a panel.
      SET_WORD("elemtype", "%1", "n"(1));
      SET_WORD("swizzle_mode", "%1", "n"(kWidth == 64 ? 3 : kWidth / 16));
      SET_WORD("interleave_layout", "%1", "n"(0));
      SET_WORD("fill_mode", "%1", "n"(0));
    }
    __syncwarp();
  }

  INLINE void publish(u32 first_map, u32 end_map) {
    if (threadIdx.x >= 32) return;
    if (threadIdx.x == 0 && slot == kNoSlot) {
      // Only where the search starts depends on this number, which may change at any time.
      asm volatile("mov.u32 %0, %%smid;" : "=r"(slot));
      slot = slot * kSlotsForEach % kSlots;
      while (atomicExch(&slot_is_taken[slot], 1) != 0) slot = (slot + 1) % kSlots;
    }
    slot = __shfl_sync(~0u, slot, 0);
    for (u32 map = first_map; map < end_map; ++map) {
      asm volatile("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], 128;"
                   :: "l"(__cvta_generic_to_global(source_maps[slot][map])), "r"(room + map * 128) : "memory");
    }
    for (u32 map = first_map; map < end_map; ++map) {
      asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" :: "l"(source_maps[slot][map]) : "memory");
    }
    // Without this, some releases of ptxas let a copy overtake that fence.
    asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::: "memory");
  }

  INLINE void copy(u32 map, u32 tile, u32 first, u32 bytes) {
    if (threadIdx.x != 0) return;
    asm volatile("mbarrier.expect_tx.relaxed.cta.shared::cta.b64 [%0], %1;" :: "r"(barrier(ended)), "r"(bytes) : "memory");
    asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3, %3}], [%4];"
                 :: "r"(tile), "l"(source_maps[slot][map]), "r"(first), "r"(0), "r"(barrier(ended)) : "memory");
  }

  INLINE void await(u32 pending) {
    if (threadIdx.x != 0) return;
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" :: "r"(barrier(ended++)) : "memory");
    for (; ended - awaited > pending; ++awaited) {
      asm volatile("{.reg .pred done; AGAIN: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1; @!done bra AGAIN;}"
                   :: "r"(barrier(awaited)), "r"(awaited / kBarriers % 2) : "memory");
    }
  }
};
)";

u64 with_room(u64 shared_bytes, u32 maps) {
  return detail::round_up(shared_bytes, kMapBytes) + maps * kMapBytes + kBarriers * sizeof(u64);
}

}  // namespace

bool has_room_for_bulk_engine(u64 shared_bytes) { return with_room(shared_bytes, kMostSourceMaps) <= kMostSharedBytes; }

BulkEngine bulk_engine(u32 maps, u32 shared_bytes, u32 group_size) {
  if (maps == 0) return {.shared_bytes = shared_bytes};
  const auto all_bytes = static_cast<u32>(with_room(shared_bytes, maps));
  // No block waits for a slot, as there is one for each that the card can hold.
  const u32 for_each = std::clamp((kMostSharedBytes + 1024) / all_bytes, 1U, kMostResidentThreads / group_size);
  return {fmt::format("\nconstexpr u32 kMaps = {}, kBarriers = {}, kSlotsForEach = {}, kSlots = {};{}", maps, kBarriers,
                      for_each, for_each * kMostMultiprocessors, kEngine),
          fmt::format("  BulkEngine bulk(shared_memory + {});\n", detail::round_up(shared_bytes, kMapBytes)),
          "    bulk.await(0);\n", all_bytes};
}

}  // namespace reprise::cuda
