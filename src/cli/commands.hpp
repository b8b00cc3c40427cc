#pragma once

// The subcommands of `reprise`. Only main.cpp knows the syntax of the command line.

#include <reprise/device.hpp>

#include <optional>
#include <string>
#include <vector>

namespace reprise::cli {

struct DeviceArguments {
  std::string name;
  DeviceOptions options;
};

struct DevicesArguments {
  bool json = false;
};
void run_devices(const DevicesArguments& arguments);

struct BenchArguments {
  std::vector<std::string> names;
  DeviceArguments device;
  bool json = false;
};
void run_bench(const BenchArguments& arguments);

}  // namespace reprise::cli
