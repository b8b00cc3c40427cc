// What hand-written CUDA achieves on this card: the floors a runtime is held against.
// Build: nvcc -O2 -std=c++17 -arch=sm_90 cuda_floor.cu -lcuda -lnvrtc -o cuda_floor
#include <cooperative_groups.h>
#include <cuda.h>
#include <cuda_runtime.h>
#include <nvrtc.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>

#define CHECK(call)                                                \
  do {                                                             \
    if (int code = static_cast<int>(call)) {                       \
      std::printf("line %d: %s gave %d\n", __LINE__, #call, code); \
      std::exit(1);                                                \
    }                                                              \
  } while (0)

constexpr int kLaunches = 150;
constexpr int kWidth = 64;

static double now_us() {
  using namespace std::chrono;
  return duration<double, std::micro>(steady_clock::now().time_since_epoch()).count();
}

template <class F>
double median_us(int runs, F body) {
  std::vector<double> times;
  for (int i = 0; i < runs + 2; ++i) {
    double start = now_us();
    body();
    if (i >= 2) times.push_back(now_us() - start);
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

__global__ void add_one(const float* in, float* out) { out[threadIdx.x] = in[threadIdx.x] + 1; }

__global__ void add_one_overlapped(const float* in, float* out) {
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
  out[threadIdx.x] = in[threadIdx.x] + 1;
}

__global__ void smooth(const float* in, float* out, unsigned size) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x, last = size - 1;
  out[i] = (in[i == 0 ? last : i - 1] + in[i == last ? 0 : i + 1]) * 0.5f + 1;
}

struct Table {
  float* buffers[2];
};

__global__ void fill_table(Table* table, Table values) { *table = values; }

__global__ void add_one_from_table(const Table* table, int source) {
  const float* in = table->buffers[source];
  float* out = table->buffers[1 - source];
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
  out[threadIdx.x] = in[threadIdx.x] + 1;
}

__global__ void chain_in_one_group(volatile float* a, volatile float* b) {
  for (int i = 0; i < kLaunches; ++i) {
    (i % 2 ? a : b)[threadIdx.x] = (i % 2 ? b : a)[threadIdx.x] + 1;
    __syncthreads();
  }
}

__global__ void grid_barriers(int count) {
  for (int i = 0; i < count; ++i) cooperative_groups::this_grid().sync();
}

__global__ void count_down(int* left, cudaGraphConditionalHandle again) { cudaGraphSetConditional(again, --*left > 0); }

__global__ void publish(volatile int* host, int value) { *host = value; }

static cudaStream_t stream;
static float *a, *b;

static void pass(bool overlapped) {
  for (int i = 0; i < kLaunches; ++i) {
    cudaLaunchAttribute attribute{};
    attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attribute.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config{1, kWidth, 0, stream, &attribute, overlapped ? 1u : 0u};
    CHECK(cudaLaunchKernelEx(&config, overlapped ? add_one_overlapped : add_one,
                             static_cast<const float*>(i % 2 ? b : a), i % 2 ? a : b));
  }
}

static void sync_stream() { CHECK(cudaStreamSynchronize(stream)); }

static void launches() {
  std::printf("150 dependent launches + wait, eager: %.1f us\n", median_us(50, [] {
                pass(false);
                sync_stream();
              }));
  for (bool overlapped : {false, true}) {
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    pass(overlapped);
    CHECK(cudaStreamEndCapture(stream, &graph));
    double start = now_us();
    CHECK(cudaGraphInstantiate(&exec, graph));
    double built = now_us() - start;
    auto replay = [&] {
      CHECK(cudaGraphLaunch(exec, stream));
      sync_stream();
    };
    CHECK(cudaMemset(a, 0, kWidth * 4));
    CHECK(cudaDeviceSynchronize());
    replay();
    float first;
    CHECK(cudaMemcpy(&first, a, 4, cudaMemcpyDeviceToHost));
    CHECK(first != kLaunches);
    std::printf("  graph replay%s: %.1f us (instantiate %.0f us)\n",
                overlapped ? ", programmatic dependent launch" : "", median_us(200, replay), built);
    if (overlapped) continue;
    std::vector<cudaGraphNode_t> nodes(kLaunches);
    size_t count = nodes.size();
    CHECK(cudaGraphGetNodes(graph, nodes.data(), &count));
    std::vector<cudaKernelNodeParams> params(count);
    for (size_t i = 0; i < count; ++i) CHECK(cudaGraphKernelNodeGetParams(nodes[i], &params[i]));
    float* swap[2] = {a, b};
    void* arguments[2] = {&swap[0], &swap[1]};
    std::printf("  graph replay after patching every node: %.1f us\n", median_us(100, [&] {
                  std::swap(swap[0], swap[1]);
                  for (size_t i = 0; i < count; ++i) {
                    params[i].kernelParams = arguments;
                    CHECK(cudaGraphExecKernelNodeSetParams(exec, nodes[i], &params[i]));
                  }
                  replay();
                }));
  }
  std::printf("  the same chain inside one kernel: %.1f us\n", median_us(200, [] {
                chain_in_one_group<<<1, kWidth, 0, stream>>>(a, b);
                sync_stream();
              }));
  int count = 1000, processors;
  CHECK(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
  void* arguments[] = {&count};
  std::printf("grid-wide barrier, %d groups: %.2f us\n", processors,
              median_us(10, [&] {
                CHECK(cudaLaunchCooperativeKernel((void*)grid_barriers, processors, 256, arguments, 0, stream));
                sync_stream();
              }) / count);
}

static void neighbours(unsigned size, unsigned group_size) {
  float* both;
  CHECK(cudaMalloc(&both, 2 * size * 4));
  CHECK(cudaMemset(both, 0, 2 * size * 4));
  CHECK(cudaDeviceSynchronize());
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  for (int i = 0; i < kLaunches; ++i)
    smooth<<<size / group_size, group_size, 0, stream>>>(both + i % 2 * size, both + (1 - i % 2) * size, size);
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&exec, graph));
  auto replay = [&] {
    CHECK(cudaGraphLaunch(exec, stream));
    sync_stream();
  };
  replay();
  float first;
  CHECK(cudaMemcpy(&first, both, 4, cudaMemcpyDeviceToHost));
  CHECK(first != kLaunches);
  std::printf("a graph of launches that read their neighbours, %u threads: %.1f us\n", size, median_us(200, replay));
}

// Every launch reads its buffers from a table that one head node fills, so rebinding patches one node.
static void rebinding_through_a_table() {
  Table *table, values{{a, b}};
  CHECK(cudaMalloc(&table, sizeof(Table)));
  cudaGraph_t graph;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  fill_table<<<1, 1, 0, stream>>>(table, values);
  for (int i = 0; i < kLaunches; ++i) {
    cudaLaunchAttribute attribute{};
    attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attribute.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config{1, kWidth, 0, stream, &attribute, i > 0 ? 1u : 0u};
    CHECK(cudaLaunchKernelEx(&config, add_one_from_table, static_cast<const Table*>(table), i % 2));
  }
  CHECK(cudaStreamEndCapture(stream, &graph));
  cudaGraphExec_t exec;
  CHECK(cudaGraphInstantiate(&exec, graph));
  cudaGraphNode_t head;
  size_t one = 1;
  CHECK(cudaGraphGetRootNodes(graph, &head, &one));
  cudaKernelNodeParams params;
  CHECK(cudaGraphKernelNodeGetParams(head, &params));
  void* arguments[] = {&table, &values};
  params.kernelParams = arguments;
  auto replay = [&] {
    std::swap(values.buffers[0], values.buffers[1]);
    CHECK(cudaGraphExecKernelNodeSetParams(exec, head, &params));
    CHECK(cudaGraphLaunch(exec, stream));
    sync_stream();
  };
  CHECK(cudaMemset(b, 0, kWidth * 4));
  CHECK(cudaDeviceSynchronize());
  replay();
  float first;
  CHECK(cudaMemcpy(&first, b, 4, cudaMemcpyDeviceToHost));
  CHECK(first != kLaunches);
  std::printf("  graph replay with new buffers through a table, dependent launch: %.1f us\n", median_us(200, replay));
}

static void device_loop() {
  int *left, turns = 1000;
  CHECK(cudaMalloc(&left, 4));
  cudaGraph_t graph;
  CHECK(cudaGraphCreate(&graph, 0));
  cudaGraphConditionalHandle again;
  CHECK(cudaGraphConditionalHandleCreate(&again, graph, 1, cudaGraphCondAssignDefault));
  cudaGraphNodeParams loop = {cudaGraphNodeTypeConditional};
  loop.conditional.handle = again;
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
  cudaGraphNode_t node;
  CHECK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop));
  CHECK(cudaStreamBeginCaptureToGraph(stream, loop.conditional.phGraph_out[0], nullptr, nullptr, 0,
                                      cudaStreamCaptureModeRelaxed));
  count_down<<<1, 1, 0, stream>>>(left, again);
  CHECK(cudaStreamEndCapture(stream, nullptr));
  cudaGraphExec_t exec;
  CHECK(cudaGraphInstantiate(&exec, graph));
  std::printf("graph while-node, per turn: %.2f us\n",
              median_us(10, [&] {
                CHECK(cudaMemcpyAsync(left, &turns, 4, cudaMemcpyHostToDevice, stream));
                CHECK(cudaGraphLaunch(exec, stream));
                sync_stream();
              }) / turns);
}

static void copy_with_threads(char* to, const char* from, size_t bytes, int threads) {
  std::vector<std::thread> pool;
  for (int t = 0; t < threads; ++t)
    pool.emplace_back([=] { std::memcpy(to + t * (bytes / threads), from + t * (bytes / threads), bytes / threads); });
  for (auto& thread : pool) thread.join();
}

static void transfers() {
  int* word;
  CHECK(cudaHostAlloc(&word, 4, cudaHostAllocMapped));
  int value = 0;
  std::printf("launch + 4-byte read, copy and wait: %.1f us\n", median_us(500, [&] {
                add_one<<<1, kWidth, 0, stream>>>(a, b);
                CHECK(cudaMemcpyAsync(word, b, 4, cudaMemcpyDeviceToHost, stream));
                sync_stream();
              }));
  std::printf("launch + 4-byte read, polling mapped memory: %.1f us\n", median_us(500, [&] {
                publish<<<1, 1, 0, stream>>>(word, ++value);
                while (*static_cast<volatile int*>(word) != value) {
                }
              }));
  const size_t bytes = size_t{1} << 30;
  char *device, *second, *pinned;
  CHECK(cudaMalloc(&device, bytes));
  CHECK(cudaMalloc(&second, bytes));
  CHECK(cudaHostAlloc(&pinned, bytes, 0));
  std::vector<char> pageable(bytes, 1);
  auto rate = [&](const char* label, auto body) {
    std::printf("%s: %.1f GB/s\n", label, bytes / median_us(3, body) / 1e3);
  };
  auto copy = [&](void* to, void* from) {
    CHECK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
    sync_stream();
  };
  rate("upload, pinned", [&] { copy(device, pinned); });
  rate("upload, pageable", [&] { copy(device, pageable.data()); });
  rate("readback, pinned", [&] { copy(pinned, device); });
  rate("readback, pageable", [&] { copy(pageable.data(), device); });
  rate("device copy (one way; double it for traffic)", [&] { copy(second, device); });
  for (int threads : {1, 2, 4, 8}) {
    std::printf("%d-thread ", threads);
    rate("host memcpy", [&] { copy_with_threads(pageable.data(), pinned, bytes, threads); });
  }
}

static void compile_time() {
  const char* source =
      "extern \"C\" __global__ void k(const float* a, float* b, int n) {"
      " int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) b[i] = expf(a[i]) + 1; }";
  const char* options[] = {"-arch=sm_90", "-minimal"};
  for (int i = 0; i < 3; ++i) {
    double start = now_us();
    nvrtcProgram program;
    CHECK(nvrtcCreateProgram(&program, source, "k.cu", 0, nullptr, nullptr));
    CHECK(nvrtcCompileProgram(program, 2, options));
    std::printf("NVRTC compile %d of a small kernel: %.1f ms\n", i + 1, (now_us() - start) / 1e3);
  }
}

int main() {
  double start = now_us();
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  std::printf("driver start: %.0f ms\n", (now_us() - start) / 1e3);
  CHECK(cudaMalloc(&a, kWidth * 4));
  CHECK(cudaMalloc(&b, kWidth * 4));
  launches();
  neighbours(kWidth, kWidth);
  neighbours(65536, 256);
  rebinding_through_a_table();
  device_loop();
  transfers();
  compile_time();
}
