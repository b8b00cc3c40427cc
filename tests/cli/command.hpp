#pragma once

// Runs the real binary through a shell.

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>

#include "support/scratch_folder.hpp"

namespace reprise {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

struct Outcome {
  int code = 0;
  std::string out;
  std::string error;
};

class Command : public testing::Test {
 protected:
  Command() { folder_.write("chain.txt", "10 20\n20 30\n"); }

  // The command is built beside this program.
  Outcome run(const std::string& line) const {
    const std::string bin = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    const std::string script = "cd '" + folder_.path() + "'; export PATH='" + bin +
                               "':\"$PATH\" REPRISE_DEVICE=reference; (" + line + ") </dev/null >out 2>error";
    const int status = std::system(script.c_str());  // NOLINT(bugprone-command-processor): the tests are shell lines
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, folder_.read("out"), folder_.read("error")};
  }

  std::string on_a_terminal(const std::string& line) const {
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    EXPECT_TRUE(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
    EXPECT_EQ(run(line + " >" + ptsname(terminal)).code, 0);
    std::string shown;
    std::array<char, 4096> bytes{};
    for (ssize_t count = 0; (count = read(terminal, bytes.data(), bytes.size())) > 0;)
      shown.append(bytes.data(), count);
    close(terminal);
    return shown;
  }

  void expect_failure(const std::string& line, int code, const std::string& fragment) const {
    const Outcome outcome = run(line);
    EXPECT_EQ(outcome.code, code) << line;
    EXPECT_EQ(outcome.out, "") << line;
    EXPECT_THAT(outcome.error, HasSubstr(fragment)) << line;
  }

  void write_ring(int nodes) const {
    std::string text;
    for (int node = 0; node < nodes; ++node)
      text += std::to_string(node) + " " + std::to_string((node + 1) % nodes) + "\n";
    folder_.write("ring.txt", text);
  }

  test::ScratchFolder folder_;
};

}  // namespace reprise
