#include "remote/server/worker_process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <cstring>
#include <fstream>
#include <vector>

#include "remote/server/serve.hpp"

namespace reprise::detail::remote {
namespace {

void require(bool succeeded, int reason = errno) {
  if (!succeeded) throw Error(ErrorCode::device_lost, "the server cannot start a worker: " + system_reason(reason));
}

std::vector<char*> environment_of_worker() {
  std::vector<char*> kept;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    // The device is the supervisor's to choose, and workers would write over each other's traces.
    const std::string_view name = std::string_view(*entry).substr(0, std::strcspn(*entry, "="));
    if (name != "REPRISE_TOKEN" && name != "REPRISE_DEVICE" && name != "REPRISE_TRACE") kept.push_back(*entry);
  }
  kept.push_back(nullptr);
  return kept;
}

class Spawner {
 public:
  Spawner() {
    posix_spawn_file_actions_init(&actions_);
    posix_spawnattr_init(&attributes_);
  }
  Spawner(const Spawner&) = delete;
  Spawner& operator=(const Spawner&) = delete;
  ~Spawner() {
    posix_spawn_file_actions_destroy(&actions_);
    posix_spawnattr_destroy(&attributes_);
  }

  void pass(const Descriptor& descriptor, int number) {
    // From a number that no other `pass` gives away.
    const Descriptor& copy =
        copies_.emplace_back(fcntl(descriptor.get(), F_DUPFD_CLOEXEC, kWorkerSocketDescriptor + 1));
    require(static_cast<bool>(copy));
    check(posix_spawn_file_actions_adddup2(&actions_, copy.get(), number));
    last_passed_ = std::max(last_passed_, number);
  }

  pid_t spawn() {
    check(posix_spawn_file_actions_addclosefrom_np(&actions_, last_passed_ + 1));
    check(posix_spawn_file_actions_addopen(&actions_, STDIN_FILENO, "/dev/null", O_RDONLY, 0));
    // Blocked from the start, and so in every thread that a driver makes.
    sigset_t blocked;
    sigemptyset(&blocked);
    for (const int signal : {kStopSignal, SIGTERM, SIGINT, SIGTTOU}) sigaddset(&blocked, signal);
    check(posix_spawnattr_setsigmask(&attributes_, &blocked));
    check(posix_spawnattr_setflags(&attributes_, POSIX_SPAWN_SETSIGMASK));
    std::string program = "reprise";
    std::string argument = kWorkerArgument;
    const std::array<char*, 3> arguments{program.data(), argument.data(), nullptr};
    pid_t id = 0;
    // This path still leads to the same program after an upgrade has replaced its file.
    check(
        posix_spawn(&id, "/proc/self/exe", &actions_, &attributes_, arguments.data(), environment_of_worker().data()));
    return id;
  }

 private:
  static void check(int result) { require(result == 0, result); }

  posix_spawn_file_actions_t actions_{};
  posix_spawnattr_t attributes_{};
  std::vector<Descriptor> copies_;
  int last_passed_ = STDERR_FILENO;
};

}  // namespace

MappedPage map_page(int memory) {
  struct stat status{};
  const bool fits =
      fstat(memory, &status) == 0 && status.st_size == sizeof(WorkerPage) && fcntl(memory, F_GET_SEALS) > 0;
  void* place = fits ? mmap(nullptr, sizeof(WorkerPage), PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0) : MAP_FAILED;
  return {place == MAP_FAILED ? nullptr : static_cast<WorkerPage*>(place),
          [](WorkerPage* page) { munmap(page, sizeof(WorkerPage)); }};
}

WorkerProcess::WorkerProcess(const WorkerTerms& terms, const Client& client) {
  const Descriptor memory(memfd_create("reprise-worker", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  // A worker that could shrink the page could make the supervisor fault on it.
  const bool is_ready = memory && ftruncate(memory.get(), sizeof(WorkerPage)) == 0 &&
                        fcntl(memory.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL) == 0;
  if (is_ready) page_ = map_page(memory.get());
  require(page_ != nullptr);
  WorkerPage& page = *std::construct_at(page_.get());
  page.supervisor = getpid();
  page.is_probe = !client.socket;
  page.device.set(terms.device);
  page.limits = static_cast<const WorkerLimits&>(terms);
  page.silence_timeout = client.silence_timeout;
  page.client_silence_timeout = client.client_silence_timeout;

  Spawner spawner;
  spawner.pass(memory, kWorkerPageDescriptor);
  if (client.socket) spawner.pass(client.socket, kWorkerSocketDescriptor);
  id_ = spawner.spawn();
}

WorkerProcess::~WorkerProcess() {
  kill();
  reap(0);
}

void WorkerProcess::probe(const std::string& device) {
  WorkerProcess worker({{}, device}, {});
  worker.reap(0);
  if (worker.status_ != 0) throw Error(worker.page_->code, *worker.ending());
}

u64 WorkerProcess::resident_bytes() const {
  u64 size_pages = 0;
  u64 resident_pages = 0;
  std::ifstream(fmt::format("/proc/{}/statm", id_)) >> size_pages >> resident_pages;
  return resident_pages * static_cast<u64>(sysconf(_SC_PAGESIZE));
}

std::optional<std::string> WorkerProcess::take_warning() {
  if (has_warned_ || page_->has_warning == 0) return std::nullopt;
  has_warned_ = true;
  return page_->warning.get();
}

void WorkerProcess::stop(std::string_view reason) {
  page_->stop_reason.set(reason);
  if (!status_) ::kill(id_, kStopSignal);
}

void WorkerProcess::kill() const {
  if (!status_) ::kill(id_, SIGKILL);
}

void WorkerProcess::reap(int options) {
  while (!status_) {
    int status = 0;
    const pid_t ended = waitpid(id_, &status, options);
    if (ended == 0) return;
    if (ended > 0 || errno != EINTR) status_ = status;
  }
}

std::optional<std::string> WorkerProcess::ending() {
  reap(WNOHANG);
  if (!status_) return std::nullopt;
  if (WIFSIGNALED(*status_)) {
    return fmt::format("its worker died of signal {} ({})", WTERMSIG(*status_), strsignal(WTERMSIG(*status_)));
  }
  const std::string words = page_->last_words.get();
  return words.empty() ? fmt::format("its worker exited with status {}", WEXITSTATUS(*status_)) : words;
}

}  // namespace reprise::detail::remote
