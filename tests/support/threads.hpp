#pragma once

#include <chrono>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>

namespace reprise::test {

/// The state, as `S` for asleep or `R` for running, of each of this process's threads whose name starts so.
inline std::string states_of_threads(const std::string& name) {
  std::string states;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string line;
    std::getline(std::ifstream(task.path() / "stat"), line);
    if (line.find("(" + name) != std::string::npos) states += line.at(line.rfind(')') + 2);
  }
  return states;
}

/// Whether `holds` comes true. The limit only keeps a failing test from hanging.
template <class Condition>
bool eventually(const Condition& holds) {
  const auto limit = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (!holds()) {
    if (std::chrono::steady_clock::now() > limit) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return true;
}

}  // namespace reprise::test
