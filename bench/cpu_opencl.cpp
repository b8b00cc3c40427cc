// The kernels of src/cli/bench/cpu_kernels.cpp in OpenCL, on PoCL.
//   g++ -std=c++20 -O2 cpu_opencl.cpp -lOpenCL

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "cpu_baseline.hpp"

namespace {

using namespace baseline;

// The group of the sum and of the histogram.
constexpr std::size_t kVectorSize = 16;

constexpr const char* kSource = R"(
kernel void saxpy(global const float* restrict x, global float* restrict y, float factor) {
  y[get_global_id(0)] += factor * x[get_global_id(0)];
}

kernel void stencil(global const float* restrict in, global float* restrict out, uint side) {
  const size_t column = get_global_id(0) + 1, at = (get_global_id(1) + 1) * side + column;
  if (column >= side - 1) return;
  out[at] = 0.5f * in[at] + 0.125f * (in[at - 1] + in[at + 1] + in[at - side] + in[at + side]);
}

// OpenCL 1.2 has neither subgroups nor float atomics.
kernel void sum(global const float* restrict values, volatile global uint* total) {
  local float parts[VECTOR_SIZE];
  const size_t share = COUNT / get_num_groups(0), first = get_group_id(0) * share;
  float own = 0;
  for (size_t at = 0; at < share; at += VECTOR_SIZE) own += values[first + at + get_local_id(0)];
  parts[get_local_id(0)] = own;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) != 0) return;
  for (int part = 1; part < VECTOR_SIZE; ++part) own += parts[part];
  uint seen;
  do seen = *total; while (atomic_cmpxchg(total, seen, as_uint(as_float(seen) + own)) != seen);
}

kernel void histogram(global const uchar* restrict values, global uint* restrict bins) {
  local uint own[BINS];
  const size_t share = COUNT / get_num_groups(0), first = get_group_id(0) * share;
  for (size_t bin = get_local_id(0); bin < BINS; bin += VECTOR_SIZE) own[bin] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (size_t at = 0; at < share; at += VECTOR_SIZE) atomic_inc(&own[values[first + at + get_local_id(0)]]);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (size_t bin = get_local_id(0); bin < BINS; bin += VECTOR_SIZE) atomic_add(&bins[bin], own[bin]);
}

kernel void exp_tanh(global const float* restrict in, global float* restrict out) {
  float x = in[get_global_id(0)];
  #pragma unroll
  for (int link = 0; link < CHAIN_LINKS; ++link) x = tanh(exp(x) - 1.5f);
  out[get_global_id(0)] = x;
}

kernel void mandelbrot(global uint* out, uint side) {
  const float step = 3.0f / side, real = get_global_id(0) * step - 2, imaginary = get_global_id(1) * step - 1.5f;
  float x = 0, y = 0;
  uint turns = 0;
  for (; turns < MANDELBROT_TURNS && x * x + y * y <= 4; ++turns) {
    const float next_x = x * x - y * y + real;
    y = 2 * x * y + imaginary;
    x = next_x;
  }
  out[get_global_id(1) * side + get_global_id(0)] = turns;
}
)";

void check(cl_int status, const char* call) {
  if (status != CL_SUCCESS) throw std::runtime_error(std::string(call) + " failed with " + std::to_string(status));
}

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

/// Calls a `clCreate` function, whose last argument takes its status.
template <class Handle, class Create, class... Arguments>
Owned<Handle> create(cl_int (*release)(Handle), Create function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  Owned<Handle> handle(function(arguments..., &status), release);
  check(status, "creating an object");
  return handle;
}

cl_device_id find_pocl() {
  std::array<cl_platform_id, 16> platforms{};
  cl_uint count = 0;
  check(clGetPlatformIDs(platforms.size(), platforms.data(), &count), "clGetPlatformIDs");
  for (cl_platform_id platform : std::span(platforms).first(std::min<std::size_t>(count, platforms.size()))) {
    std::array<char, 256> name{};
    check(clGetPlatformInfo(platform, CL_PLATFORM_NAME, name.size(), name.data(), nullptr), "clGetPlatformInfo");
    if (std::string(name.data()) != "Portable Computing Language") continue;
    cl_device_id device = nullptr;
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr), "clGetDeviceIDs");
    return device;
  }
  throw std::runtime_error("PoCL is not installed");
}

/// One kernel, with its arguments. Buffers are the host's arrays themselves, which on the CPU need no copies.
class Launch {
 public:
  template <class... Arguments>
  explicit Launch(const char* name, const Arguments&... arguments) {
    const auto define = [](const char* macro, std::size_t value) {
      return std::string(" -D") + macro + "=" + std::to_string(value);
    };
    const std::string options = define("VECTOR_SIZE", kVectorSize) + define("COUNT", kCount) + define("BINS", kBins) +
                                define("CHAIN_LINKS", kChainLinks) + define("MANDELBROT_TURNS", kMandelbrotTurns);
    const char* source = kSource;
    const auto program = create(clReleaseProgram, clCreateProgramWithSource, context_.get(), 1, &source, nullptr);
    check(clBuildProgram(program.get(), 1, &device_, options.c_str(), nullptr, nullptr), "clBuildProgram");
    kernel_ = create(clReleaseKernel, clCreateKernel, program.get(), name);
    (add(arguments), ...);
  }

  void operator()(std::size_t columns, std::size_t rows = 1, std::size_t group_size = 256) const {
    const std::array global{columns, rows};
    const std::array<std::size_t, 2> local{group_size, 1};
    check(clEnqueueNDRangeKernel(queue_.get(), kernel_.get(), 2, nullptr, global.data(), local.data(), 0, nullptr,
                                 nullptr),
          "clEnqueueNDRangeKernel");
    check(clFinish(queue_.get()), "clFinish");
  }

  [[nodiscard]] cl_uint cores() const {
    cl_uint count = 0;
    check(clGetDeviceInfo(device_, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof(count), &count, nullptr), "clGetDeviceInfo");
    return count;
  }

 private:
  template <class T>
  void add(const Array<T>& array) {
    buffers_.push_back(create(clReleaseMemObject, clCreateBuffer, context_.get(), CL_MEM_USE_HOST_PTR,
                              array.size_bytes(), array.data()));
    add(buffers_.back().get());
  }
  template <class T>
  void add(const T& value) {
    check(clSetKernelArg(kernel_.get(), argument_count_++, sizeof(T), &value), "clSetKernelArg");
  }

  cl_device_id device_ = find_pocl();
  Owned<cl_context> context_ = create(clReleaseContext, clCreateContext, nullptr, 1, &device_, nullptr, nullptr);
  Owned<cl_command_queue> queue_ = create(clReleaseCommandQueue, clCreateCommandQueue, context_.get(), device_, 0);
  Owned<cl_kernel> kernel_{nullptr, clReleaseKernel};
  std::vector<Owned<cl_mem>> buffers_;
  cl_uint argument_count_ = 0;
};

double time_saxpy() {
  const Array x(random_floats(kCount));
  const Array y(random_floats(kCount));
  const Launch launch("saxpy", x, y, kSaxpyFactor);
  int turns = 0;
  const double time_us = median_us([&] {
    launch(kCount);
    ++turns;
  });
  return checked(time_us, is_saxpy(x, y, turns));
}

double time_stencil() {
  const Array in(random_floats(kCount));
  const Array out(random_floats(kCount));
  const Launch launch("stencil", in, out, kSide);
  const double time_us = median_us([&] { launch(kSide, kSide - 2); });
  return checked(time_us, is_stencil(in, out, kSide));
}

double time_sum() {
  const Array values(random_floats(kCount));
  const Array total(std::vector<float>(1));
  const Launch launch("sum", values, total);
  const double time_us = median_us([&] {
    total[0] = 0;
    launch(merging_groups(launch.cores()) * kVectorSize, 1, kVectorSize);
  });
  return checked(time_us, is_sum(values, total[0]));
}

double time_histogram() {
  const Array values(random_bytes(kCount));
  const Array bins{std::vector<uint32_t>(kBins)};
  const Launch launch("histogram", values, bins);
  const double time_us = median_us([&] {
    std::fill(bins.begin(), bins.end(), 0);
    launch(merging_groups(launch.cores()) * kVectorSize, 1, kVectorSize);
  });
  return checked(time_us, is_histogram(values, bins));
}

double time_exp_tanh() {
  const Array in(random_floats(chain_count(kSide)));
  const Array out(std::vector<float>(in.size()));
  const Launch launch("exp_tanh", in, out);
  const double time_us = median_us([&] { launch(in.size()); });
  return checked(time_us, is_chain(in, out));
}

double time_mandelbrot() {
  constexpr uint32_t kPixels = mandelbrot_side(kSide);
  const Array out{std::vector<uint32_t>(kPixels * kPixels)};
  const Launch launch("mandelbrot", out, kPixels);
  const double time_us = median_us([&] { launch(kPixels, kPixels); });
  return checked(time_us, is_mandelbrot(out, kPixels));
}

}  // namespace

int main(int argc, char** argv) {
  return run(argc, argv,
             {{"saxpy", time_saxpy},
              {"stencil", time_stencil},
              {"sum", time_sum},
              {"histogram", time_histogram},
              {"exp-tanh", time_exp_tanh},
              {"mandelbrot", time_mandelbrot}});
}
