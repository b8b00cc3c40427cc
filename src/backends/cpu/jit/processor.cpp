#include "backends/cpu/jit/processor.hpp"

#include <algorithm>
#include <fstream>

#include "base/environment.hpp"
#include "base/errors.hpp"

namespace reprise::cpu {
namespace {

constexpr const char* kVariable = "REPRISE_CPU_WITHOUT";

bool has_all(const std::string& features, std::initializer_list<const char*> names) {
  const std::string list = "," + features + ",";
  return std::ranges::all_of(
      names, [&](const char* name) { return list.find(std::string(",+") + name + ",") != std::string::npos; });
}

}  // namespace

Processor x86_processor(std::string triple, std::string name, std::string features, std::string_view without) {
  bool has_avx2 = has_all(features, {"avx2", "fma", "f16c"});
  bool has_avx512 = has_avx2 && has_all(features, {"avx512f", "avx512dq", "avx512bw", "avx512vl"});
  while (!without.empty()) {
    const std::string_view mask = without.substr(0, without.find(','));
    without.remove_prefix(std::min(mask.size() + 1, without.size()));
    if (mask != "avx512" && mask != "avx2") {
      throw detail::bad_argument("cpu", kVariable, "avx512 or avx2", "\"" + std::string(mask) + "\"");
    }
    has_avx512 = false;
    if (mask == "avx2") has_avx2 = false;
    features += mask == "avx2" ? ",-avx" : ",-avx512f";
  }
  // LLVM calls a processor that is newer than itself generic, and would then tune for the oldest.
  if (name == "generic" && has_avx2) name = has_avx512 ? "x86-64-v4" : "x86-64-v3";
  const InstructionSet instructions = has_avx512 ? InstructionSet::avx512
                                      : has_avx2 ? InstructionSet::avx2
                                                 : InstructionSet::sse;
  return {std::move(triple), std::move(name), std::move(features), instructions};
}

Processor host_processor(const LlvmLibrary& library) {
  const auto use = library.hold_off_exit();
  if (!use) throw Error(ErrorCode::invalid_state, "cpu: the process is exiting, and LLVM has shut down");
  std::string triple = library.take_text(library.api.default_triple());
  std::string name = library.take_text(library.api.host_cpu_name());
  std::string features = library.take_text(library.api.host_cpu_features());
  if (!triple.starts_with("x86_64")) return {triple, name, features, InstructionSet::neon};
  return x86_processor(triple, name, features, detail::environment_variable(kVariable));
}

std::string_view to_string(InstructionSet instructions) {
  switch (instructions) {
    case InstructionSet::sse: return "SSE";
    case InstructionSet::avx2: return "AVX2";
    case InstructionSet::avx512: return "AVX-512";
    case InstructionSet::neon: break;
  }
  return "NEON";
}

std::string product_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

}  // namespace reprise::cpu
