// Our declarations of the driver API, held against the toolkit's own.

#include <gtest/gtest.h>

#include <array>
#include <cstring>

#include "backends/cuda/driver.hpp"

#if __has_include(<cudaTypedefs.h>)
#include <cudaTypedefs.h>
#endif

namespace reprise::cuda {
namespace {

#if CUDA_VERSION >= 12040

template <class Ours, class Theirs>
Theirs seen_by_driver(const Ours& ours) {
  static_assert(sizeof(Ours) == sizeof(Theirs) && alignof(Ours) == alignof(Theirs));
  Theirs theirs;
  std::memcpy(&theirs, static_cast<const void*>(&ours), sizeof theirs);
  return theirs;
}

template <class Pointer>
Pointer marker(std::uintptr_t value) {
  return reinterpret_cast<Pointer>(value);
}

/// The size of each parameter, negated for pointers.
template <class Return, class... Params>
std::vector<int> shape(Return (* /*function*/)(Params...)) {
  return {sizeof(Return), (std::is_pointer_v<Params> ? -1 : 1) * int{sizeof(std::array<Params, 1>)}...};
}

TEST(Declarations, EntryPointsTakeWhatTheDriverExpectsAtThePinnedVersion) {
  // CUDA 12 and 13 give these two names different parameters, so they are named by version.
  const PFN_cuGraphAddNode_v12030 add_node = nullptr;
  const PFN_cuGraphAddDependencies_v12030 add_edges = nullptr;
  const Driver driver;
  EXPECT_EQ(shape(driver.graph_add_node), shape(add_node));
  EXPECT_EQ(shape(driver.graph_add_edges), shape(add_edges));
#define REPRISE_CHECK_SHAPE(name, symbol, ...)                                                       \
  if (std::string_view(#name) != "graph_add_node" && std::string_view(#name) != "graph_add_edges") { \
    EXPECT_EQ(shape(driver.name), shape(decltype (&(symbol))())) << #symbol;                         \
  }
  REPRISE_CUDA_ENTRY_POINTS(REPRISE_CHECK_SHAPE)
#undef REPRISE_CHECK_SHAPE
}

TEST(Declarations, ConstantsAreTheDrivers) {
  const std::vector<std::pair<int, int>> pairs{
      {int(Result::success), CUDA_SUCCESS},
      {int(Result::out_of_memory), CUDA_ERROR_OUT_OF_MEMORY},
      {int(Result::deinitialized), CUDA_ERROR_DEINITIALIZED},
      {int(Result::stub_library), CUDA_ERROR_STUB_LIBRARY},
      {int(Result::no_device), CUDA_ERROR_NO_DEVICE},
      {int(Result::invalid_image), CUDA_ERROR_INVALID_IMAGE},
      {int(Result::no_binary_for_gpu), CUDA_ERROR_NO_BINARY_FOR_GPU},
      {int(Result::ecc_uncorrectable), CUDA_ERROR_ECC_UNCORRECTABLE},
      {int(Result::invalid_ptx), CUDA_ERROR_INVALID_PTX},
      {int(Result::nvlink_uncorrectable), CUDA_ERROR_NVLINK_UNCORRECTABLE},
      {int(Result::unsupported_ptx_version), CUDA_ERROR_UNSUPPORTED_PTX_VERSION},
      {int(Result::not_ready), CUDA_ERROR_NOT_READY},
      {int(Result::launch_out_of_resources), CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES},
      {int(Result::context_is_destroyed), CUDA_ERROR_CONTEXT_IS_DESTROYED},
      {int(Result::not_supported), CUDA_ERROR_NOT_SUPPORTED},
      {int(DeviceAttribute::max_threads_per_block), CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK},
      {int(DeviceAttribute::multiprocessor_count), CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
      {int(DeviceAttribute::integrated), CU_DEVICE_ATTRIBUTE_INTEGRATED},
      {int(DeviceAttribute::compute_capability_major), CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
      {int(DeviceAttribute::compute_capability_minor), CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
      {int(DeviceAttribute::max_shared_memory_per_block_optin), CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN},
      {kFunctionMaxDynamicSharedBytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES},
      {kStreamNonBlocking, CU_STREAM_NON_BLOCKING},
      {kHostAllocDeviceMap, CU_MEMHOSTALLOC_DEVICEMAP},
      {kHostAllocWriteCombined, CU_MEMHOSTALLOC_WRITECOMBINED},
      {int(Result::peer_access_already_enabled), CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED},
      {int(PointerAttribute::memory_type), CU_POINTER_ATTRIBUTE_MEMORY_TYPE},
      {int(PointerAttribute::device_pointer), CU_POINTER_ATTRIBUTE_DEVICE_POINTER},
      {int(PointerAttribute::is_managed), CU_POINTER_ATTRIBUTE_IS_MANAGED},
      {int(PointerAttribute::device_ordinal), CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL},
      {kEventWithoutTiming, CU_EVENT_DISABLE_TIMING},
      {kMemoryTypeHost, CU_MEMORYTYPE_HOST},
      {kWaitGreaterOrEqual, CU_STREAM_WAIT_VALUE_GEQ}};
  for (std::size_t row = 0; row < pairs.size(); ++row) EXPECT_EQ(pairs[row].first, pairs[row].second) << "row " << row;
}

TEST(Declarations, TheDriverReadsLaunchesAsWeWriteThem) {
  const auto attribute = seen_by_driver<LaunchAttribute, CUlaunchAttribute>({});
  EXPECT_EQ(attribute.id, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
  EXPECT_EQ(attribute.value.programmaticStreamSerializationAllowed, 1);

  const auto config = seen_by_driver<LaunchConfig, CUlaunchConfig>(
      {{1, 2, 3}, {4, 5, 6}, 7, marker<StreamHandle>(8), marker<LaunchAttribute*>(16), 9});
  EXPECT_EQ((std::array{config.gridDimX, config.gridDimZ, config.blockDimX, config.sharedMemBytes, config.numAttrs}),
            (std::array{1U, 3U, 4U, 7U, 9U}));
  EXPECT_EQ(config.hStream, marker<CUstream>(8));
  EXPECT_EQ(config.attrs, marker<CUlaunchAttribute*>(16));
}

TEST(Declarations, TheDriverReadsGraphsAsWeWriteThem) {
  const auto kernel = seen_by_driver<KernelNodeParams, CUDA_KERNEL_NODE_PARAMS_v2>(
      {marker<FunctionHandle>(8), {1, 2, 3}, {4, 5, 6}, 7, marker<void**>(16)});
  EXPECT_EQ(kernel.func, marker<CUfunction>(8));
  EXPECT_EQ((std::array{kernel.gridDimX, kernel.blockDimX, kernel.sharedMemBytes}), (std::array{1U, 4U, 7U}));
  EXPECT_EQ(kernel.kernelParams, marker<void**>(16));

  const auto loop = seen_by_driver<WhileNodeParams, CUgraphNodeParams>(
      {.condition = 5, .bodies = marker<GraphHandle*>(8), .context = marker<ContextHandle>(16)});
  EXPECT_EQ(loop.type, CU_GRAPH_NODE_TYPE_CONDITIONAL);
  EXPECT_EQ(loop.conditional.handle, 5);
  EXPECT_EQ(loop.conditional.type, CU_GRAPH_COND_TYPE_WHILE);
  EXPECT_EQ(loop.conditional.size, 1);
  EXPECT_EQ(loop.conditional.phGraph_out, marker<CUgraph*>(8));
  EXPECT_EQ(loop.conditional.ctx, marker<CUcontext>(16));

  const auto edge = seen_by_driver<EdgeData, CUgraphEdgeData>(kProgrammaticEdge);
  EXPECT_EQ(edge.from_port, CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC);
  EXPECT_EQ(edge.type, CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC);
}

#else

TEST(Declarations, AreTheDrivers) { GTEST_SKIP() << "the build found no cuda.h of version 12.4 or later"; }

#endif

}  // namespace
}  // namespace reprise::cuda
