// cuBLAS between two of our kernels: it works on our buffers, in our stream's order, and the host waits only to read.
// The library is loaded at run time so that this builds without the CUDA toolkit. With one, include <cublas_v2.h>.

#include <dlfcn.h>
#include <reprise/interop.hpp>
#include <reprise/reprise.hpp>

#include <algorithm>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

namespace rp = reprise;
using rp::f32, rp::u32, rp::Buffer, rp::Span, rp::Val;

constexpr int kSkipped = 77;
constexpr int kSide = 64;

const rp::Kernel make_inputs{"make_inputs", [](Span<f32> a, Span<f32> b) {
                               Val<u32> i = rp::global_id();
                               a[i] = rp::cast<f32>(i % 7) - 3;
                               b[i] = rp::cast<f32>(i % 5) - 2;
                             }};

const rp::Kernel relu{"relu", [](Span<f32> x) { x[rp::global_id()] = rp::max(x[rp::global_id()], 0); }};

/// Calls a function of cuBLAS, and throws unless it succeeds.
template <class... Arguments>
void call(void* library, const std::string& name, Arguments... arguments) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name.c_str()));
  if (function == nullptr) throw std::runtime_error("cuBLAS lacks " + name);
  if (const int status = function(arguments...)) throw std::runtime_error(name + " gave " + std::to_string(status));
}

f32 expected(int row, int column) {
  int sum = 0;
  for (int k = 0; k < kSide; ++k) sum += ((k * kSide + row) % 7 - 3) * ((column * kSide + k) % 5 - 2);
  return static_cast<f32>(std::max(sum, 0));
}

int main() {
  const rp::Device device = rp::Device::open();
  const auto native = rp::native_device(device);
  void* cublas = nullptr;
  for (const char* name : {"libcublas.so.13", "libcublas.so.12"}) {
    if (cublas == nullptr && native && native->space == rp::MemorySpace::cuda) cublas = dlopen(name, RTLD_NOW);
  }
  if (cublas == nullptr) {
    std::puts("skipped: this needs a CUDA device, and libcublas on the loader's path");
    return kSkipped;
  }

  const rp::Stream stream = device.stream();
  void* handle = nullptr;
  rp::run_foreign(stream, {}, [&](const rp::ForeignCall& on) {
    call(cublas, "cublasCreate_v2", &handle);
    call(cublas, "cublasSetStream_v2", handle, on.stream.handle);
  });

  const Buffer<f32> a = stream.alloc<f32>(kSide * kSide);
  const Buffer<f32> b = stream.alloc<f32>(kSide * kSide);
  const Buffer<f32> c = stream.alloc<f32>(kSide * kSide);
  stream.launch(make_inputs, rp::threads(a.size()), a, b);
  rp::run_foreign(stream, {.name = "cublasSgemm", .reads = {a, b}, .writes = {c}}, [&](const rp::ForeignCall& on) {
    const f32 one = 1;
    const f32 zero = 0;
    constexpr int kAsItIs = 0;
    call(cublas, "cublasSgemm_v2", handle, kAsItIs, kAsItIs, kSide, kSide, kSide, &one, on.reads[0], kSide, on.reads[1],
         kSide, &zero, on.writes[0], kSide);
  });
  stream.launch(relu, rp::threads(c.size()), c);

  const std::vector<f32> result = stream.read(c);
  call(cublas, "cublasDestroy_v2", handle);
  for (int i = 0; i < kSide * kSide; ++i) {
    if (result[i] != expected(i % kSide, i / kSide)) return 1;
  }
  std::printf("relu(A B) is right in all %zu elements\n", result.size());
}
