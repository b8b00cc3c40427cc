#include "base/disk_cache.hpp"

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <functional>

#include "support/scratch_folder.hpp"

namespace reprise::detail {
namespace {

namespace fs = std::filesystem;

std::string key(int number) { return "key " + std::to_string(number); }

std::vector<std::byte> content(int number, std::size_t size = 1000) {
  std::vector<std::byte> bytes(size);
  for (std::size_t at = 0; at < size; ++at) bytes[at] = static_cast<std::byte>(at * 7 + number);
  return bytes;
}

pid_t start_process(const std::function<bool()>& body) {
  const pid_t child = fork();
  if (child == 0) _exit(body() ? 0 : 1);
  return child;
}

bool succeeds(pid_t child) {
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

class DiskCacheTest : public testing::Test {
 protected:
  [[nodiscard]] std::vector<fs::path> entries() const {
    std::vector<fs::path> paths;
    for (const auto& file : fs::directory_iterator(folder)) {
      if (file.path().filename() != "ledger") paths.push_back(file.path());
    }
    return paths;
  }
  [[nodiscard]] u64 entry_bytes() const {
    u64 total = 0;
    for (const fs::path& path : entries()) total += fs::file_size(path);
    return total;
  }
  static void age(const fs::path& path) {
    fs::last_write_time(path, fs::last_write_time(path) - std::chrono::hours(1));
  }

  test::ScratchFolder scratch;
  fs::path folder = scratch.path();
};

TEST_F(DiskCacheTest, AnEntryIsFoundByItsKeyAlone) {
  DiskCache(folder / "made" / "on demand", 1 << 20).store(key(1), content(1));
  const DiskCache cache(folder / "made" / "on demand", 1 << 20);
  EXPECT_EQ(cache.load(key(1)), content(1));
  EXPECT_EQ(cache.load(key(2)), std::nullopt);
  cache.store(key(1), {});
  EXPECT_EQ(cache.load(key(1)), content(0, 0));
}

TEST_F(DiskCacheTest, DamageToAnyByteOrToTheLengthIsAMissThatAStoreMends) {
  const DiskCache cache(folder, 1 << 20);
  cache.store(key(1), content(1, 24));
  const fs::path path = entries().at(0);
  const auto size = static_cast<std::streamoff>(fs::file_size(path));
  for (std::streamoff at = 0; at <= size; ++at) {
    {
      std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
      const int old = at < size ? file.seekg(at).get() : 0;
      file.seekp(at).put(static_cast<char>(old ^ 1));
    }
    EXPECT_EQ(cache.load(key(1)), std::nullopt) << "byte " << at;
    fs::resize_file(path, static_cast<u64>(at / 2));
    EXPECT_EQ(cache.load(key(1)), std::nullopt) << "cut to " << at / 2;
    cache.store(key(1), content(1, 24));
    ASSERT_EQ(cache.load(key(1)), content(1, 24));
  }
}

TEST_F(DiskCacheTest, AnEntryUnderAnotherKeysNameIsAMiss) {
  const DiskCache cache(folder, 1 << 20);
  cache.store(key(1), content(1));
  const fs::path first = entries().at(0);
  fs::remove(first);
  cache.store(key(2), content(2));
  fs::rename(entries().at(0), first);
  EXPECT_EQ(cache.load(key(1)), std::nullopt);
}

TEST_F(DiskCacheTest, ItStaysWithinItsLimitAndKeepsWhatIsInUse) {
  const DiskCache cache(folder, 20'000);
  for (int number = 0; number < 60; ++number) {
    for (const fs::path& path : entries()) age(path);
    cache.store(key(number), content(number));
    ASSERT_EQ(cache.load(key(0)), content(0));
    ASSERT_LE(entry_bytes(), 20'000);
  }
  EXPECT_EQ(cache.load(key(1)), std::nullopt);
  EXPECT_EQ(cache.load(key(50)), content(50));
  cache.store("too large", content(0, 20'000));
  EXPECT_EQ(cache.load("too large"), std::nullopt);
  EXPECT_EQ(cache.load(key(50)), content(50));
}

TEST_F(DiskCacheTest, TrimmingIsRareAndTakesAbandonedFilesButNoStrangers) {
  const std::string stem(32, 'a');
  const fs::path abandoned = folder / (stem + ".entry.partial-dead00");
  const fs::path being_written = folder / (stem + ".entry.partial-live00");
  const fs::path stranger = folder / "notes.entry";
  for (const fs::path& path : {abandoned, being_written, stranger}) std::ofstream(path) << "text";
  age(abandoned);
  age(stranger);
  const DiskCache cache(folder, 20'000);
  cache.store(key(0), content(0));
  EXPECT_TRUE(fs::exists(abandoned));
  for (int number = 1; number < 40; ++number) cache.store(key(number), content(number));
  EXPECT_FALSE(fs::exists(abandoned));
  EXPECT_TRUE(fs::exists(being_written));
  EXPECT_TRUE(fs::exists(stranger));
}

TEST_F(DiskCacheTest, SixtyFourProcessesNeverSeeAWrongEntry) {
  constexpr u64 kLimit = 16'000;
  std::vector<pid_t> children;
  children.reserve(64);
  for (int process = 0; process < 64; ++process) {
    children.push_back(start_process([&] {
      const DiskCache cache(folder, kLimit);
      for (int turn = 0; turn < 20; ++turn) {
        const int number = (process * 3 + turn) % 24;
        const auto found = cache.load(key(number));
        if (found && found != content(number)) return false;
        cache.store(key(number), content(number));
      }
      return true;
    }));
  }
  for (const pid_t child : children) EXPECT_TRUE(succeeds(child));
  for (const fs::path& path : entries()) EXPECT_EQ(path.extension(), ".entry");
  EXPECT_GT(entry_bytes(), 0);
  EXPECT_LE(entry_bytes(), kLimit);
}

TEST_F(DiskCacheTest, AReadOnlyFolderStillGivesItsEntries) {
  const DiskCache cache(folder, 1 << 20);
  cache.store(key(1), content(1));
  fs::permissions(entries().at(0), fs::perms(0444));
  fs::permissions(folder, fs::perms(0555));
  EXPECT_TRUE(succeeds(start_process([&] {
    // Permissions do not hold root back.
    constexpr uid_t kNobody = 65534;
    if (geteuid() == 0 && setuid(kNobody) != 0) return false;
    cache.store(key(2), content(2));
    return cache.load(key(1)) == content(1) && !cache.load(key(2));
  })));
  fs::permissions(folder, fs::perms::owner_all);
}

TEST_F(DiskCacheTest, AWriteThatFailsHalfwayLeavesNothingBehind) {
  EXPECT_TRUE(succeeds(start_process([&] {
    const rlimit full_disk{500, 500};
    if (std::signal(SIGXFSZ, SIG_IGN) == SIG_ERR || setrlimit(RLIMIT_FSIZE, &full_disk) != 0) return false;
    DiskCache(folder, 1 << 20).store(key(1), content(1));
    return true;
  })));
  EXPECT_TRUE(entries().empty());
}

TEST_F(DiskCacheTest, AFolderThatCannotExistIsOnlyAMiss) {
  std::ofstream(folder / "file") << "text";
  for (const fs::path& path : {folder / "file" / "cache", fs::path()}) {
    const DiskCache cache(path, 1 << 20);
    cache.store(key(1), content(1));
    EXPECT_EQ(cache.load(key(1)), std::nullopt);
  }
}

TEST_F(DiskCacheTest, TheEnvironmentChoosesTheFolderAndTheLimit) {
  EXPECT_TRUE(succeeds(start_process([&] {
    const auto store_with = [&](const char* variable, const std::string& value) {
      setenv(variable, value.c_str(), 1);
      DiskCache::of_user("part").store(key(1), content(1));
    };
    for (const char* name : {"REPRISE_CACHE_DIR", "XDG_CACHE_HOME", "REPRISE_CACHE_LIMIT_MIB"}) unsetenv(name);
    store_with("HOME", folder / "home");
    store_with("XDG_CACHE_HOME", folder / "xdg");
    store_with("REPRISE_CACHE_DIR", folder / "chosen");
    store_with("REPRISE_CACHE_LIMIT_MIB", "0");
    store_with("REPRISE_CACHE_DIR", folder / "off");
    return true;
  })));
  for (const char* path : {"home/.cache/reprise/part", "xdg/reprise/part", "chosen/part"}) {
    EXPECT_EQ(DiskCache(folder / path, 1 << 20).load(key(1)), content(1)) << path;
  }
  EXPECT_FALSE(fs::exists(folder / "off"));
}

}  // namespace
}  // namespace reprise::detail
