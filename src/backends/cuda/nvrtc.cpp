#include "backends/cuda/nvrtc.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <glob.h>
#include <reprise/error.hpp>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "backends/cuda/driver.hpp"

namespace reprise::cuda {
namespace {

namespace fs = std::filesystem;

using ProgramHandle = struct OpaqueProgram*;
using GetSize = int (*)(ProgramHandle, std::size_t*);
using GetBytes = int (*)(ProgramHandle, void*);

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

/// The files under `folder` that match `pattern`, the highest version first.
std::vector<std::string> matches(const std::string& folder, std::string_view pattern) {
  if (folder.empty()) return {};
  std::string escaped;
  for (const char letter : folder) {
    if (std::string_view("*?[\\").find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  glob_t found{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&found, globfree);
  if (glob(escaped.append("/").append(pattern).c_str(), 0, nullptr, &found) != 0) return {};
  const std::span paths(found.gl_pathv, found.gl_pathc);
  return {paths.rbegin(), paths.rend()};
}

fs::path file_of(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) != 0 && info.dli_fname != nullptr ? info.dli_fname : "";
}

}  // namespace

std::vector<std::string> Nvrtc::candidates() {
  std::vector<std::string> found;
  const auto look = [&](const std::string& folder, std::string_view pattern) {
    for (std::string& path : matches(folder, std::string(pattern) + "libnvrtc.so.[1-9][0-9]")) {
      found.push_back(std::move(path));
    }
  };
  if (const std::string chosen = variable("REPRISE_NVRTC"); !chosen.empty()) {
    look(chosen, "");
    return found.empty() ? std::vector{chosen} : found;
  }
  found = {"libnvrtc.so.13", "libnvrtc.so.12"};
  for (const char* name : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) look(variable(name), "lib*/");
  look("/usr/local", "cuda*/lib64/");
  look("/opt", "cuda/lib64/");
  const std::string home = variable("HOME");
  // pip puts the command in the `bin` of an environment, which need not be active.
  std::error_code unknown;
  const std::string own = fs::read_symlink("/proc/self/exe", unknown).parent_path().parent_path();
  for (const std::string& prefix : {own, variable("VIRTUAL_ENV"), variable("CONDA_PREFIX"),
                                    home.empty() ? home : home + "/.local", std::string("/usr/local")}) {
    look(prefix, "lib/python3*/*-packages/nvidia/cu*/lib/");
  }
  return found;
}

Nvrtc Nvrtc::find(std::span<const std::string> libraries, int driver_version, Architecture card) {
  std::string missing;
  std::string unfit;
  for (const std::string& name : libraries) {
    std::string reason;
    const auto library = detail::SharedLibrary::open({&name, 1}, reason);
    if (!library) {
      if (missing.empty()) missing = reason;
      continue;
    }
    const auto reject = [&](const std::string& why) { unfit += (unfit.empty() ? "" : "; ") + name + " " + why; };
    const auto get_version = library->find<int (*)(int*, int*)>("nvrtcVersion");
    int major = 0;
    int minor = 0;
    if (get_version == nullptr || get_version(&major, &minor) != 0) {
      reject("is not NVRTC");
      continue;
    }
    Nvrtc nvrtc(*library);
    nvrtc.version_ = major * 1000 + minor * 10;
    if (nvrtc.version_ < kApiVersion) {
      reject(fmt::format("is version {}.{}, which is too old", major, minor));
      continue;
    }
    int count = 0;
    library->find<int (*)(int*)>("nvrtcGetNumSupportedArchs")(&count);
    std::vector<Architecture> known(static_cast<std::size_t>(count));
    library->find<int (*)(int*)>("nvrtcGetSupportedArchs")(known.data());
    for (const Architecture each : known) nvrtc.target_ = std::max(nvrtc.target_, each <= card ? each : 0);
    nvrtc.gives_ptx_ = nvrtc.target_ != card;
    if (nvrtc.target_ == 0) {
      reject(fmt::format("no longer compiles for sm_{}", card));
      continue;
    }
    // A driver runs the cubins of any compiler of its major version, but no PTX newer than itself.
    if (nvrtc.gives_ptx_ ? nvrtc.version_ > driver_version : major > driver_version / 1000) {
      reject(fmt::format("is version {}.{}, newer than the driver's {}", major, minor, version_text(driver_version)));
      continue;
    }
    const fs::path file = file_of(reinterpret_cast<const void*>(get_version));
    std::error_code unknown;
    nvrtc.file_bytes_ = fs::file_size(file, unknown);
    // NVRTC asks the loader for this by name, which finds it outside its own path only if it is loaded already.
    const std::string builtins = (file.parent_path() / fmt::format("libnvrtc-builtins.so.{}.{}", major, minor));
    detail::SharedLibrary::open({&builtins, 1}, reason);
    return nvrtc;
  }
  const bool takes_13 = driver_version >= 13000 && card >= 75;
  throw Error(ErrorCode::unsupported,
              "no usable NVRTC, CUDA's run-time compiler, was found: " + (unfit.empty() ? missing : unfit), {},
              fmt::format("install NVRTC {} (it is in the CUDA toolkit, or `pip install {}`), or set REPRISE_NVRTC to "
                          "the library",
                          takes_13 ? "12.4 or later" : "12, at least 12.4",
                          takes_13 ? "nvidia-cuda-nvrtc" : "nvidia-cuda-nvrtc-cu12"));
}

std::vector<std::string> Nvrtc::options(const Source& source) const {
  return {fmt::format("-arch={}_{}{}", gives_ptx_ ? "compute" : "sm", target_, source.is_card_specific ? "a" : ""),
          "-std=c++17",
          "-minimal",
          "-device-int128",
          "-w",
          "-lineinfo",
          source.may_contract ? "-fmad=true" : "-fmad=false"};
}

std::vector<std::byte> Nvrtc::compile(const Source& source) const {
  const auto check = [&](int result) {
    if (result == 0) return;
    throw Error(ErrorCode::compile_failed,
                fmt::format("NVRTC failed on {}: {}", source.entry,
                            library_.find<const char* (*)(int)>("nvrtcGetErrorString")(result)));
  };
  ProgramHandle program = nullptr;
  check(library_.find<int (*)(ProgramHandle*, const char*, const char*, int, const char* const*, const char* const*)>(
      "nvrtcCreateProgram")(&program, source.text.c_str(), "kernel.cu", 0, nullptr, nullptr));
  const std::unique_ptr<ProgramHandle, int (*)(ProgramHandle*)> owner(
      &program, library_.find<int (*)(ProgramHandle*)>("nvrtcDestroyProgram"));
  const auto fetch = [&](const std::string& getter) {
    std::size_t size = 0;
    check(library_.find<GetSize>((getter + "Size").c_str())(program, &size));
    std::vector<std::byte> bytes(size);
    check(library_.find<GetBytes>(getter.c_str())(program, bytes.data()));
    return bytes;
  };

  const std::vector<std::string> texts = options(source);
  std::vector<const char*> pointers(texts.size());
  std::ranges::transform(texts, pointers.begin(), [](const std::string& text) { return text.c_str(); });
  const int result = library_.find<int (*)(ProgramHandle, int, const char* const*)>("nvrtcCompileProgram")(
      program, static_cast<int>(pointers.size()), pointers.data());
  if (result != 0) {
    const std::vector<std::byte> log = fetch("nvrtcGetProgramLog");
    if (log.size() <= 1) check(result);
    throw Error(ErrorCode::compile_failed, fmt::format("NVRTC {} could not compile {}:\n{}", version_text(version_),
                                                       source.entry, reinterpret_cast<const char*>(log.data())));
  }
  return fetch(gives_ptx_ ? "nvrtcGetPTX" : "nvrtcGetCUBIN");
}

std::vector<std::byte> Nvrtc::compile(const Source& source, const detail::DiskCache& cache) const {
  // The source follows from the IR, the variant and the code generator, so none of them needs a version of its own.
  // It has the user's lines too, which the IR's hash lacks, so a profiler is never shown those of an older build.
  std::string key = fmt::format("{} {}", version_, file_bytes_);
  for (const std::string& option : options(source)) key += " " + option;
  key += "\n" + source.text;
  if (auto image = cache.load(key)) return std::move(*image);
  std::vector<std::byte> image = compile(source);
  cache.store(key, image);
  return image;
}

}  // namespace reprise::cuda
