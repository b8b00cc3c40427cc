#include <fmt/core.h>
#include <unistd.h>
#include <reprise/error.hpp>

#include <filesystem>
#include <fstream>
#include <vector>

#include "base/descriptor.hpp"
#include "cli/graph/cluster.hpp"

namespace reprise::cli {
namespace {

[[noreturn]] void hand_over() {
  const std::string program = std::filesystem::read_symlink("/proc/self/exe").replace_filename("reprise-distributed");
  std::vector<std::string> words;
  std::ifstream given("/proc/self/cmdline");
  for (std::string word; std::getline(given, word, '\0');) words.push_back(word);
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  execv(program.c_str(), pointers.data());
  throw Error(
      ErrorCode::unsupported,
      fmt::format("--distributed: cannot run {}: {}; it is built where CMake finds MPI (libopenmpi-dev on Debian "
                  "and Ubuntu)",
                  program, detail::system_reason()));
}

}  // namespace

void enter_distributed_program() { hand_over(); }

std::unique_ptr<Cluster> join_cluster(const DeviceArguments& /*device*/, const std::string& /*file*/,
                                      const graph::ReadOptions& /*read*/, const graph::RunOptions& /*run*/) {
  hand_over();
}

}  // namespace reprise::cli
