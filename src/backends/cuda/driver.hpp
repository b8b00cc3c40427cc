#pragma once

// The part of the CUDA driver API that this back end uses, as it was in version 12.4. Declaring it here lets the
// library build without the toolkit; a test holds these declarations against cuda.h.

#include <reprise/types.hpp>

#include <string>

namespace reprise::cuda {

inline constexpr int kApiVersion = 12040;

using ContextHandle = struct OpaqueContext*;
using StreamHandle = struct OpaqueStream*;
using EventHandle = struct OpaqueEvent*;
using ModuleHandle = struct OpaqueModule*;
using FunctionHandle = struct OpaqueFunction*;
using GraphHandle = struct OpaqueGraph*;
using NodeHandle = struct OpaqueNode*;
using GraphExecHandle = struct OpaqueGraphExec*;
using ConditionHandle = u64;

enum class Result : int {
  success = 0,
  out_of_memory = 2,
  deinitialized = 4,
  stub_library = 34,
  no_device = 100,
  invalid_image = 200,
  no_binary_for_gpu = 209,
  ecc_uncorrectable = 214,
  invalid_ptx = 218,
  nvlink_uncorrectable = 220,
  unsupported_ptx_version = 222,
  not_ready = 600,
  launch_out_of_resources = 701,
  peer_access_already_enabled = 704,
  context_is_destroyed = 709,
  not_supported = 801,
};

enum class DeviceAttribute : int {
  max_threads_per_block = 1,
  multiprocessor_count = 16,
  integrated = 18,
  compute_capability_major = 75,
  compute_capability_minor = 76,
  max_shared_memory_per_block_optin = 97,
};

enum class PointerAttribute : int { memory_type = 2, device_pointer = 3, is_managed = 8, device_ordinal = 9 };

inline constexpr int kFunctionMaxDynamicSharedBytes = 8;
inline constexpr u32 kStreamNonBlocking = 1;
inline constexpr u32 kHostAllocDeviceMap = 2;
inline constexpr u32 kHostAllocWriteCombined = 4;
inline constexpr u32 kWaitGreaterOrEqual = 0;
inline constexpr u32 kEventWithoutTiming = 2;
inline constexpr u32 kMemoryTypeHost = 1;

struct LaunchAttribute {
  /// Programmatic stream serialization: the launch may start before the kernel ahead of it has ended.
  int id = 6;
  alignas(8) int is_allowed = 1;
  char unused[60] = {};
};

struct LaunchConfig {
  u32 grid[3] = {1, 1, 1};
  u32 block[3] = {1, 1, 1};
  u32 shared_bytes = 0;
  StreamHandle stream = nullptr;
  const LaunchAttribute* attributes = nullptr;
  u32 attribute_count = 0;
};

struct KernelNodeParams {
  FunctionHandle function = nullptr;
  u32 grid[3] = {1, 1, 1};
  u32 block[3] = {1, 1, 1};
  u32 shared_bytes = 0;
  void** parameters = nullptr;
  void** extra = nullptr;
  void* library_kernel = nullptr;
  ContextHandle context = nullptr;
};

/// The driver's general node parameters, filled in for a conditional node of the `while` kind.
struct WhileNodeParams {
  int node_type = 13;
  int reserved[3] = {};
  ConditionHandle condition = 0;
  int condition_type = 1;
  u32 body_count = 1;
  GraphHandle* bodies = nullptr;
  ContextHandle context = nullptr;
  i64 unused[26] = {};
};

/// All zeros is an ordinary edge.
struct EdgeData {
  u8 from_port = 0;
  u8 to_port = 0;
  u8 type = 0;
  u8 reserved[5] = {};
};
inline constexpr EdgeData kProgrammaticEdge{.from_port = 1, .type = 1};

// Each row has our name, the driver's, and the parameters. Every entry point returns a `Result`.
#define REPRISE_CUDA_ENTRY_POINTS(ROW)                                                                             \
  ROW(init, cuInit, u32)                                                                                           \
  ROW(error_name, cuGetErrorName, Result, const char**)                                                            \
  ROW(error_string, cuGetErrorString, Result, const char**)                                                        \
  ROW(device_count, cuDeviceGetCount, int*)                                                                        \
  ROW(device_get, cuDeviceGet, int*, int)                                                                          \
  ROW(device_name, cuDeviceGetName, char*, int, int)                                                               \
  ROW(device_attribute, cuDeviceGetAttribute, int*, DeviceAttribute, int)                                          \
  ROW(device_memory, cuDeviceTotalMem, std::size_t*, int)                                                          \
  ROW(context_retain, cuDevicePrimaryCtxRetain, ContextHandle*, int)                                               \
  ROW(context_release, cuDevicePrimaryCtxRelease, int)                                                             \
  ROW(context_current, cuCtxGetCurrent, ContextHandle*)                                                            \
  ROW(context_push, cuCtxPushCurrent, ContextHandle)                                                               \
  ROW(context_pop, cuCtxPopCurrent, ContextHandle*)                                                                \
  ROW(memory_allocate, cuMemAlloc, u64*, std::size_t)                                                              \
  ROW(memory_free, cuMemFree, u64)                                                                                 \
  ROW(host_allocate, cuMemHostAlloc, void**, std::size_t, u32)                                                     \
  ROW(host_address, cuMemHostGetDevicePointer, u64*, void*, u32)                                                   \
  ROW(host_free, cuMemFreeHost, void*)                                                                             \
  ROW(copy, cuMemcpyAsync, u64, u64, std::size_t, StreamHandle)                                                    \
  ROW(pointer_attributes, cuPointerGetAttributes, u32, PointerAttribute*, void**, u64)                             \
  ROW(peer_possible, cuDeviceCanAccessPeer, int*, int, int)                                                        \
  ROW(peer_enable, cuCtxEnablePeerAccess, ContextHandle, u32)                                                      \
  ROW(peer_copy, cuMemcpyPeerAsync, u64, ContextHandle, u64, ContextHandle, std::size_t, StreamHandle)             \
  ROW(event_create, cuEventCreate, EventHandle*, u32)                                                              \
  ROW(event_destroy, cuEventDestroy, EventHandle)                                                                  \
  ROW(event_record, cuEventRecord, EventHandle, StreamHandle)                                                      \
  ROW(stream_wait_event, cuStreamWaitEvent, StreamHandle, EventHandle, u32)                                        \
  ROW(stream_create, cuStreamCreate, StreamHandle*, u32)                                                           \
  ROW(stream_destroy, cuStreamDestroy, StreamHandle)                                                               \
  ROW(stream_query, cuStreamQuery, StreamHandle)                                                                   \
  ROW(stream_write, cuStreamWriteValue64, StreamHandle, u64, u64, u32)                                             \
  ROW(stream_wait, cuStreamWaitValue64, StreamHandle, u64, u64, u32)                                               \
  ROW(module_load, cuModuleLoadData, ModuleHandle*, const void*)                                                   \
  ROW(module_unload, cuModuleUnload, ModuleHandle)                                                                 \
  ROW(module_function, cuModuleGetFunction, FunctionHandle*, ModuleHandle, const char*)                            \
  ROW(function_set, cuFuncSetAttribute, FunctionHandle, int, int)                                                  \
  ROW(occupancy, cuOccupancyMaxActiveBlocksPerMultiprocessor, int*, FunctionHandle, int, std::size_t)              \
  ROW(launch, cuLaunchKernelEx, const LaunchConfig*, FunctionHandle, void**, void**)                               \
  ROW(graph_create, cuGraphCreate, GraphHandle*, u32)                                                              \
  ROW(graph_destroy, cuGraphDestroy, GraphHandle)                                                                  \
  ROW(graph_add_kernel, cuGraphAddKernelNode, NodeHandle*, GraphHandle, const NodeHandle*, std::size_t,            \
      const KernelNodeParams*)                                                                                     \
  ROW(graph_add_node, cuGraphAddNode, NodeHandle*, GraphHandle, const NodeHandle*, const EdgeData*, std::size_t,   \
      WhileNodeParams*)                                                                                            \
  ROW(graph_add_edges, cuGraphAddDependencies, GraphHandle, const NodeHandle*, const NodeHandle*, const EdgeData*, \
      std::size_t)                                                                                                 \
  ROW(graph_add_condition, cuGraphConditionalHandleCreate, ConditionHandle*, GraphHandle, ContextHandle, u32, u32) \
  ROW(graph_instantiate, cuGraphInstantiateWithFlags, GraphExecHandle*, GraphHandle, u64)                          \
  ROW(graph_exec_destroy, cuGraphExecDestroy, GraphExecHandle)                                                     \
  ROW(graph_exec_patch, cuGraphExecKernelNodeSetParams, GraphExecHandle, NodeHandle, const KernelNodeParams*)      \
  ROW(graph_launch, cuGraphLaunch, GraphExecHandle, StreamHandle)

struct Driver {
#define REPRISE_CUDA_MEMBER(name, symbol, ...) Result (*name)(__VA_ARGS__) = nullptr;
  REPRISE_CUDA_ENTRY_POINTS(REPRISE_CUDA_MEMBER)
#undef REPRISE_CUDA_MEMBER

  /// As in 13000 for 13.0.
  int version = 0;

  /// Loads and starts the driver. Throws `unsupported`, with what to install as the error's `expected()`.
  static Driver load(const std::string& library = "libcuda.so.1");
  /// As in `an illegal memory access was encountered (CUDA_ERROR_ILLEGAL_ADDRESS)`.
  [[nodiscard]] std::string describe(Result result) const;
};

/// As in `12.4` for 12040.
std::string version_text(int version);

}  // namespace reprise::cuda
