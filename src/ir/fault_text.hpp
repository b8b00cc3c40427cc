#pragma once

// What a lowered kernel's reports and records say, in words.

#include <reprise/message.hpp>

#include <span>
#include <string>

#include "ir/lower.hpp"

namespace reprise::ir {

/// As in `argument 0`, or `a shared array of f32`.
std::string name_memory(const Kernel& kernel, u32 index);

/// As in `kernel "blur" read element 1024 of argument 0 (size 1024) at blur.cpp:41`.
std::string describe_fault(const Lowered& lowered, std::span<const u64, kReportWords> report);

/// `values` are the words that follow the head of a record of `site`.
Message describe_record(const Kernel& kernel, const PrintSite& site, std::span<const u64> values);

}  // namespace reprise::ir
