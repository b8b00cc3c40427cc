#pragma once

// All the test framework that these programs have, so that they need nothing but the installed library.

#include <reprise/error.hpp>
#include <reprise/stream.hpp>

#include <cmath>
#include <cstdio>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <vector>

namespace rp = reprise;

inline void expect(bool holds, int line = __builtin_LINE()) {
  if (!holds) throw std::runtime_error("the expectation on line " + std::to_string(line) + " does not hold");
}

inline bool near(double a, double b) { return std::abs(a - b) <= 1e-3 * (1 + std::abs(b)); }

template <class T>
bool are(const std::vector<T>& values, std::initializer_list<double> expected) {
  if (values.size() != expected.size()) return false;
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (!near(static_cast<double>(values[index]), expected.begin()[index])) return false;
  }
  return true;
}

template <class Call>
bool throws(rp::ErrorCode code, const Call& call) {
  try {
    static_cast<void>(call());
  } catch (const rp::Error& error) {
    return error.code() == code;
  }
  return false;
}

/// Gives each part a new stream of the device that `REPRISE_DEVICE` names, and returns the program's exit code.
inline int run(std::initializer_list<void (*)(const rp::Stream&)> parts) {
  int number = 0;
  int exit_code = 0;
  for (const auto part : parts) {
    ++number;
    try {
      part(rp::Device::open().new_stream());
    } catch (const std::exception& error) {
      std::fprintf(stderr, "part %d: %s\n", number, error.what());
      exit_code = 1;
    }
  }
  return exit_code;
}
