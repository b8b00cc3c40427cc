// A bare CUDA program: an upload, a launch and a read. compare.py times the whole process up to its line.
// Build: nvcc -O2 -std=c++17 -arch=sm_90 cuda_first_result.cu -o cuda_first_result
#include <cstdio>
#include <vector>

__global__ void add_one(const float* in, float* out) { out[threadIdx.x] = in[threadIdx.x] + 1; }

int main() {
  constexpr int kWidth = 64;
  constexpr size_t kBytes = kWidth * sizeof(float);
  std::vector<float> values(kWidth, 1);
  float* buffers = nullptr;
  cudaMalloc(&buffers, 2 * kBytes);
  cudaMemcpy(buffers, values.data(), kBytes, cudaMemcpyHostToDevice);
  add_one<<<1, kWidth>>>(buffers, buffers + kWidth);
  cudaMemcpy(values.data(), buffers + kWidth, kBytes, cudaMemcpyDeviceToHost);
  if (values != std::vector<float>(kWidth, 2)) return 1;
  std::puts("first result");
  std::fflush(stdout);
}
