#include "backends/cpu/threads/thread_count.hpp"

#include <sched.h>

#include <thread>

#include "support/device_test.hpp"
#include "support/scoped_variable.hpp"
#include "support/scratch_folder.hpp"

namespace reprise::test {
namespace {

class Quota : public testing::Test {
 protected:
  void write(const std::string& path, std::string_view contents) {
    std::filesystem::create_directories(std::filesystem::path(root_.path() + "/" + path).parent_path());
    root_.write(path, contents);
  }
  [[nodiscard]] std::optional<u32> cores() const { return cpu::quota_in_cores(root_.path()); }

 private:
  ScratchFolder root_;
};

TEST_F(Quota, WithoutControlGroupsThereIsNone) { EXPECT_EQ(cores(), std::nullopt); }

TEST_F(Quota, InVersionTwoItIsTheTightestOfTheAncestorsRoundedUp) {
  write("proc/self/cgroup", "0::/pods/web\n");
  write("proc/self/mountinfo",
        "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n30 22 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n");
  write("sys/fs/cgroup/pods/web/cpu.max", "max 100000\n");
  write("sys/fs/cgroup/pods/other/cpu.max", "100000 100000\n");
  EXPECT_EQ(cores(), std::nullopt);
  write("sys/fs/cgroup/pods/cpu.max", "250000 100000\n");
  EXPECT_EQ(cores(), 3);
  write("sys/fs/cgroup/pods/web/cpu.max", "10000 100000\n");
  EXPECT_EQ(cores(), 1);
}

TEST_F(Quota, AContainerWithItsOwnNamespaceFindsItAtTheMount) {
  write("proc/self/cgroup", "0::/\n");
  write("proc/self/mountinfo", "30 22 0:26 / /sys/fs/cgroup ro - cgroup2 cgroup rw\n");
  write("sys/fs/cgroup/cpu.max", "400000 100000\n");
  EXPECT_EQ(cores(), 4);
}

TEST_F(Quota, InVersionOneItComesFromTheCpuControllerWhereverThatIsMounted) {
  write("proc/self/cgroup", "5:cpuset:/elsewhere\n4:cpu,cpuacct:/docker/abc\n0::/\n");
  write("proc/self/mountinfo",
        "31 22 0:27 /elsewhere /sys/fs/cgroup/cpuset ro - cgroup cgroup rw,cpuset\n"
        "32 22 0:28 /docker/abc /sys/fs/cgroup/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(cores(), std::nullopt);
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "200000\n");
  EXPECT_EQ(cores(), 2);
}

TEST(ThreadCount, FollowsTheAffinityMask) {
  const ScopedVariable unset("REPRISE_CPU_THREADS", "");
  std::thread([] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof(one), &one), 0);
    EXPECT_EQ(cpu::thread_count(), 1);
  }).join();
}

TEST(ThreadCount, TheVariableOverridesItOrIsRefused) {
  const ScopedVariable chosen("REPRISE_CPU_THREADS", "37");
  EXPECT_EQ(cpu::thread_count(), 37);
  for (const char* value : {"0", "-1", "1025", "4 cores", "99999999999999999999"}) {
    const ScopedVariable wrong("REPRISE_CPU_THREADS", value);
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"REPRISE_CPU_THREADS", value}, [] { cpu::thread_count(); }));
  }
}

}  // namespace
}  // namespace reprise::test
