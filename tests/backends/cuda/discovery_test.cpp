#include <gmock/gmock.h>

#include <cstdlib>
#include <fstream>

#include "backends/cuda/cuda_backend.hpp"
#include "backends/cuda/driver.hpp"
#include "backends/cuda/nvrtc.hpp"
#include "support/device_test.hpp"
#include "support/scoped_variable.hpp"
#include "support/scratch_folder.hpp"

namespace reprise::cuda {
namespace {

namespace fs = std::filesystem;
using test::fails_with;
using test::ScopedVariable;

TEST(Discovery, GivesEitherDevicesOrAReasonAndARemedy) {
  const detail::Discovery found = discover();
  EXPECT_EQ(found.reason.empty(), !found.devices.empty());
  EXPECT_EQ(found.remedy.empty(), !found.devices.empty());
}

TEST(Discovery, AMissingOrForeignDriverIsNamed) {
  EXPECT_TRUE(fails_with(ErrorCode::unsupported, {"not found", "libabsent.so"}, [] { Driver::load("libabsent.so"); }));
  EXPECT_TRUE(fails_with(ErrorCode::unsupported, {"libm.so.6 is not NVIDIA's"}, [] { Driver::load("libm.so.6"); }));
}

TEST(Discovery, TheToolkitsStubIsNotTakenForADriver) {
  const std::string stub = "/usr/local/cuda/lib64/stubs/libcuda.so";
  if (!fs::exists(stub)) GTEST_SKIP() << "there is no " << stub;
  // Once loaded, the stub would answer to the real driver's name.
  static_cast<void>(discover());
  EXPECT_TRUE(fails_with(ErrorCode::unsupported, {"stub, not a driver"}, [&] { Driver::load(stub); }));
}

TEST(Discovery, AMissingCompilerComesWithThePackageThatSuitsTheDriver) {
  const std::vector<std::string> libraries{"libabsent.so", "libm.so.6"};
  for (const auto& [driver, package] : {std::pair{12040, "nvidia-cuda-nvrtc-cu12`"}, {13000, "nvidia-cuda-nvrtc`"}}) {
    try {
      Nvrtc::find(libraries, driver, 90);
      ADD_FAILURE() << "a compiler was found";
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("libm.so.6 is not NVRTC"));
      EXPECT_THAT(error.expected(), testing::HasSubstr(package));
    }
  }
}

TEST(Discovery, TheCompilerIsSoughtInToolkitsAndWheelsUnlessOneIsChosen) {
  const test::ScratchFolder scratch;
  const std::string folder = scratch.path() + "/[not] a pattern";
  const std::vector<std::string> files{folder + "/lib64/libnvrtc.so.12",
                                       folder + "/lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.12",
                                       folder + "/lib/python3.12/site-packages/nvidia/cu13/lib/libnvrtc.so.13"};
  for (const std::string& file : files) {
    fs::create_directories(fs::path(file).parent_path());
    std::ofstream(file) << "not loaded";
  }
  const ScopedVariable toolkit("CUDA_HOME", folder);
  const ScopedVariable environment("VIRTUAL_ENV", folder);
  const ScopedVariable none_chosen("REPRISE_NVRTC", "");
  EXPECT_THAT(Nvrtc::candidates(), testing::IsSupersetOf(files));
  for (const std::string& choice : {files[0], folder + "/lib64"}) {
    const ScopedVariable chosen("REPRISE_NVRTC", choice);
    EXPECT_THAT(Nvrtc::candidates(), testing::ElementsAre(files[0]));
  }
}

}  // namespace
}  // namespace reprise::cuda
