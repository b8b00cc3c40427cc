// One program for all targets, which scripts/fuzz runs. REPRISE_FUZZ_TARGET names the target, and its seeds are written
// to the folder REPRISE_FUZZ_CORPUS.

#include <cstdlib>
#include <fstream>

#include "fuzz/targets.hpp"

namespace {

using namespace reprise::fuzz;

const Target& chosen_target() {
  const char* name = std::getenv("REPRISE_FUZZ_TARGET");
  for (const Target* target : {&kMessages, &kKernels, &kFiles, &kProofs}) {
    if (name != nullptr && target->name == name) return *target;
  }
  for (const Target& target : graph_targets()) {
    if (name != nullptr && target.name == name) return target;
  }
  report_finding("expected REPRISE_FUZZ_TARGET to be one of the targets that scripts/fuzz lists");
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*words*/) {
  const char* folder = std::getenv("REPRISE_FUZZ_CORPUS");
  if (folder == nullptr) return 0;
  int number = 0;
  for (const Input& seed : chosen_target().seeds()) {
    std::ofstream(folder + ("/seed-" + std::to_string(number++)), std::ios::binary)
        .write(reinterpret_cast<const char*>(seed.data()), std::ssize(seed));
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen_target().run(std::as_bytes(std::span(data, size)));
  return 0;
}
