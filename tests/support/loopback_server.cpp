#include "support/loopback_server.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <thread>

#include "base/descriptor.hpp"

namespace reprise::test {
namespace {

using detail::Descriptor;
namespace fs = std::filesystem;

fs::path programs_folder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

pid_t start(std::vector<std::string> words, const Descriptor& output, const Descriptor& log) {
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  const pid_t child = fork();
  if (child != 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(output.get(), STDOUT_FILENO);
  dup2(log.get(), STDERR_FILENO);
  execv(arguments[0], arguments.data());
  _exit(127);
}

}  // namespace

std::string command_path() { return programs_folder() / "reprise"; }

LoopbackServer::LoopbackServer(const std::vector<std::string>& flags) : owner_(getpid()) {
  // Tests leave nothing in the user's home.
  setenv("REPRISE_TOKEN_DIR", (programs_folder().parent_path() / "tokens").c_str(), 0);
  const auto has = [&](const char* flag) { return std::ranges::find(flags, flag) != flags.end(); };
  std::vector<std::string> words{command_path(), "serve"};
  if (!has("--listen")) words.insert(words.end(), {"--listen", "127.0.0.1:0"});
  words.insert(words.end(), flags.begin(), flags.end());

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::runtime_error("no pipe: " + detail::system_reason());
  const Descriptor output(ends[0]);
  pid_ = start(words, Descriptor(ends[1]),
               Descriptor(open(folder_.write("log", "").c_str(), O_WRONLY | O_APPEND | O_CLOEXEC)));
  if (pid_ < 0) throw std::runtime_error("no process: " + detail::system_reason());

  std::string line;
  for (char letter = 0; read(output.get(), &letter, 1) == 1 && letter != '\n';) line += letter;
  constexpr std::string_view kReady = "listening on ";
  if (!line.starts_with(kReady)) {
    const int code = wait();
    throw std::runtime_error(fmt::format("{} serve exited with {}: {}", words[0], code, log()));
  }
  url_ = (has("--cert") ? "tls://" : "tcp://") + line.substr(kReady.size());
  port_ = static_cast<unsigned short>(std::stoi(line.substr(line.rfind(':') + 1)));
}

LoopbackServer::~LoopbackServer() {
  if (getpid() != owner_) return;
  // The second signal cuts the draining short. Two of one kind could arrive as one.
  for (const int number : {SIGCONT, SIGTERM, SIGINT}) signal(number);
  wait();
}

std::vector<pid_t> LoopbackServer::workers() const {
  std::vector<pid_t> alive;
  const std::string text = log();
  constexpr std::string_view kMark = ": worker ";
  for (std::size_t at = text.find(kMark); at != std::string::npos; at = text.find(kMark, at + 1)) {
    const pid_t worker = std::stoi(text.substr(at + kMark.size(), 10));
    // By now the id may be a stranger's.
    std::string id, name, state;
    pid_t parent = 0;
    std::ifstream(fmt::format("/proc/{}/stat", worker)) >> id >> name >> state >> parent;
    if (parent == pid_) alive.push_back(worker);
  }
  return alive;
}

bool LoopbackServer::logs(std::string_view fragment, std::size_t times) const {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (std::chrono::steady_clock::now() < deadline) {
    const std::string text = log();
    std::size_t count = 0;
    for (std::size_t at = text.find(fragment); at != std::string::npos; at = text.find(fragment, at + 1)) ++count;
    if (count >= times) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return false;
}

void LoopbackServer::signal(int number) const {
  if (!exit_code_) kill(pid_, number);
}

int LoopbackServer::wait() {
  while (!exit_code_) {
    int status = 0;
    if (waitpid(pid_, &status, 0) < 0 && errno == EINTR) continue;
    exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }
  return *exit_code_;
}

}  // namespace reprise::test
