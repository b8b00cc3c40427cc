#pragma once

// The back end's own kernels, which write the grid records that only the device can know.

#include <mutex>

#include "backends/vulkan/pipeline.hpp"

namespace reprise::vulkan {

/// The arguments of `count_grid`, which shortens a grid to a count in device memory.
enum CountWord : u8 { kCountAddress, kCountTarget, kCountRecord };

// A plan with loops is cut into regions: runs of steps that end with a loop's `enter` or `advance`. A word in the table
// says which region runs next, and only that one's grid records are not empty. So a command buffer may hold regions
// whose turn does not come.

/// The region of the steps outside any loop, which the host submits only when it is their turn.
inline constexpr u64 kOutsideLoops = 0;

/// The arguments of `gate`, one group that fills the records of a list of jobs. With `kGateGo`, it first moves on from
/// the region that has just run, or does nothing if that did not run.
enum GateWord : u8 {
  kGateTable,
  kGateRegionAddress,
  kGateFirstJobAddress,
  kGateJobCount,
  kGateGo,  ///< The slot of a loop's `go` address plus one, or zero.
  kGateFrom,
  kGateIfGo,
  kGateIfStop,
  kGateHostAddress,  ///< Gets a copy of the region.
  kGateWords,
};

/// A job copies the grid record at one slot to another, or empties that if it is not the region's turn.
enum JobWord : u8 {
  kJobSource,
  kJobTarget,
  kJobRegion,
  kJobCount,  ///< The slot of a device count's address plus one, or zero.
  kJobWords,
};

/// Compiles each when it is first asked for, on any thread.
class GridKernels {
 public:
  explicit GridKernels(const Compiler& compiler) : compiler_(compiler) {}

  const Pipeline& count_grid();
  const Pipeline& gate();

 private:
  const Pipeline& compiled(std::shared_ptr<Pipeline>& pipeline, ir::Kernel (*make)());

  const Compiler& compiler_;
  std::mutex mutex_;
  std::shared_ptr<Pipeline> count_grid_;
  std::shared_ptr<Pipeline> gate_;
};

}  // namespace reprise::vulkan
