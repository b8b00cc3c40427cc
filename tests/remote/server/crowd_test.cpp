// Clients that are processes of their own, so that they can be killed and stopped.

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <list>
#include <random>
#include <thread>

#include "base/descriptor.hpp"
#include "conformance/runtime/sample_kernels.hpp"
#include "support/loopback_server.hpp"

namespace reprise::test {
namespace {

using namespace std::chrono_literals;
using detail::Descriptor;
namespace fs = std::filesystem;

/// A run of tests/crowd/client.cpp, killed when this goes.
class Client {
 public:
  Client(const LoopbackServer& server, const char* role, u64 seed) {
    const std::string program = fs::path(command_path()).replace_filename("crowd_client");
    const std::string seed_text = std::to_string(seed);
    std::array<int, 2> ends{};
    EXPECT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), 0);
    line_ = Descriptor(ends[0]);
    const Descriptor its_end(ends[1]);
    pid_ = fork();
    if (pid_ < 0) throw std::runtime_error("no process: " + detail::system_reason());
    if (pid_ != 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(its_end.get(), STDIN_FILENO);
    dup2(its_end.get(), STDOUT_FILENO);
    execl(program.c_str(), program.c_str(), server.url().c_str(), role, seed_text.c_str(), nullptr);
    _exit(127);
  }
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() {
    signal(SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  void signal(int number) const { kill(pid_, number); }
  void end_input() const { shutdown(line_.get(), SHUT_WR); }

  [[nodiscard]] std::string next_line() const {
    std::string line;
    for (char letter = 0; read(line_.get(), &letter, 1) == 1 && letter != '\n';) line += letter;
    return line;
  }

 private:
  Descriptor line_;
  pid_t pid_ = 0;
};

struct Holdings {
  explicit Holdings(const LoopbackServer& server) {
    const std::string process = fmt::format("/proc/{}", server.pid());
    u64 size_pages = 0, resident_pages = 0, file_pages = 0;
    std::ifstream(process + "/statm") >> size_pages >> resident_pages >> file_pages;
    own_bytes = (resident_pages - file_pages) * static_cast<u64>(sysconf(_SC_PAGESIZE));
    descriptors = std::distance(fs::directory_iterator(process + "/fd"), {});
  }

  u64 own_bytes = 0;
  std::ptrdiff_t descriptors = 0;
};

TEST(Crowd, SurvivorsAreRightWhileOthersAreKilledAndTheServerKeepsNothing) {
  const u64 clients = setting("REPRISE_TEST_CLIENTS", 4);
  const std::chrono::seconds length(setting("REPRISE_TEST_CROWD_SECONDS", 0));
  const LoopbackServer server({"--device", "cpu", "--timeout", "120", "--handshake-timeout", "120", "--deadline", "0"});
  ASSERT_EQ(Client(server, "check", 0).next_line(), "checking");
  ASSERT_TRUE(server.logs(" ended: "));
  const Holdings before(server);

  // One in four places is taken by victim after victim.
  const u64 victim_places = std::max<u64>(clients / 4, 2);
  std::list<Client> survivors;
  while (survivors.size() + victim_places < clients) survivors.emplace_back(server, "check", survivors.size());
  std::mt19937 random(1);
  u64 killed = 0;
  for (const auto end = std::chrono::steady_clock::now() + length;
       killed < 4 || std::chrono::steady_clock::now() < end;) {
    std::list<Client> victims;
    for (; victims.size() < victim_places; ++killed)
      victims.emplace_back(server, killed % 2 == 0 ? "transfer" : "replay", killed);
    for (; !victims.empty(); victims.pop_front()) {
      ASSERT_THAT(victims.front().next_line(), testing::AnyOf("transferring", "replaying"));
      std::this_thread::sleep_for(std::chrono::milliseconds(random() % 50));
    }
  }

  u64 rounds = 0;
  for (const Client& survivor : survivors) survivor.end_input();
  for (const Client& survivor : survivors) {
    ASSERT_EQ(survivor.next_line(), "checking");
    const std::string verdict = survivor.next_line();
    ASSERT_THAT(verdict, testing::StartsWith("right "));
    rounds += std::stoul(verdict.substr(6));
  }
  ASSERT_TRUE(server.logs(" ended: ", 1 + survivors.size() + killed));
  const Holdings after(server);
  EXPECT_THAT(server.workers(), testing::IsEmpty());
  EXPECT_THAT(server.log(), testing::Not(testing::HasSubstr("died of signal")));
  EXPECT_EQ(after.descriptors, before.descriptors);
  EXPECT_LE(after.own_bytes, before.own_bytes + (1U << 20U));
  if (length == 0s) return;
  fmt::print("{} survivors checked {} rounds, and {} clients were killed; the server had {} KiB, and has {}\n",
             survivors.size(), rounds, killed, before.own_bytes >> 10U, after.own_bytes >> 10U);
}

TEST(Crowd, AClientThatGoesSilentLosesItsWorkerWhateverThatIsDoing) {
  const LoopbackServer server({"--device", "reference", "--timeout", "1", "--deadline", "0"});
  std::list<Client> clients;
  for (const char* role : {"check", "transfer", "replay"}) {
    const Client& client = clients.emplace_back(server, role, 0);
    ASSERT_THAT(client.next_line(), testing::StartsWith(role));
    client.signal(SIGSTOP);
  }
  EXPECT_TRUE(server.logs("it was silent for 1 s", 3)) << server.log();
  EXPECT_THAT(server.workers(), testing::IsEmpty());
}

}  // namespace
}  // namespace reprise::test
