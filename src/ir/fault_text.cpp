#include "ir/fault_text.hpp"

#include <fmt/core.h>

#include "ir/message_format.hpp"
#include "ir/printer.hpp"

namespace reprise::ir {
namespace {

/// Tracing checks a subscript of a value as an axis of this array, which holds nothing.
bool stands_for_a_value(const Memory& memory) {
  return memory.space == Space::local && memory.count == 1 && memory.element == element_type(ScalarType::u8);
}

/// Nothing has 2^63 elements, so an index with its top bit set was negative.
i64 as_written(u64 index) { return static_cast<i64>(index); }

std::string describe_deed(const Kernel& kernel, const FaultSite& site, u64 first, u64 second) {
  const auto access = [&](std::string_view verb) {
    const std::string elements = site.detail > 1 ? fmt::format("{} elements from element", site.detail) : "element";
    return fmt::format("{} {} {} of {} (size {})", verb, elements, as_written(first), name_memory(kernel, site.memory),
                       second);
  };
  switch (site.kind) {
    case FaultSite::Kind::read: return access("read");
    case FaultSite::Kind::write: return access("wrote");
    case FaultSite::Kind::atomic: return access("made an atomic access to");
    case FaultSite::Kind::axis:
      if (stands_for_a_value(kernel.memories[site.memory])) {
        return fmt::format("used position {} of a Vec or an array member (size {})", as_written(first), second);
      }
      return fmt::format("used index {} on axis {} (size {}) of a view of {}", as_written(first), site.detail, second,
                         name_memory(kernel, site.memory));
    case FaultSite::Kind::misaligned:
      return fmt::format("made a wide access that is not aligned to {} bytes, to element {} of {}", site.detail,
                         as_written(first), name_memory(kernel, site.memory));
    case FaultSite::Kind::loop_cut_short: return "took more loop turns than this driver runs, and was cut short";
    case FaultSite::Kind::assertion: break;
  }
  return "faulted";
}

std::string at_line(const Kernel& kernel, Location location) {
  return location.line == 0 ? "" : " at " + describe(kernel, location);
}

std::string by_invocation(std::span<const u64> ids) {
  if (ids[1] == 0 && ids[2] == 0) return fmt::format(", invocation {}", ids[0]);
  return fmt::format(", invocation ({}, {}, {})", ids[0], ids[1], ids[2]);
}

std::string in_kernel(const Kernel& kernel, Location location, std::span<const u64> ids) {
  return fmt::format(" in kernel \"{}\"{}{}", kernel.name, at_line(kernel, location), by_invocation(ids));
}

}  // namespace

std::string name_memory(const Kernel& kernel, u32 index) {
  const Memory& memory = kernel.memories[index];
  if (memory.space == Space::buffer) return fmt::format("argument {}", memory.parameter);
  return fmt::format("a {} array of {}", memory.space == Space::shared ? "shared" : "local", to_string(memory.element));
}

std::string describe_fault(const Lowered& lowered, std::span<const u64, kReportWords> report) {
  const Kernel& kernel = lowered.kernel;
  const u32 site = static_cast<u32>(report[kReportSite]) - 1;
  const auto ids = report.subspan<kReportInvocation, 3>();
  const auto values = report.subspan<kReportFirst>();
  if (site == kTextSite) {
    const std::string_view text(reinterpret_cast<const char*>(values.data()), kReportTextBytes);
    return std::string(text.substr(0, text.find('\0')));
  }
  // A kernel without bounds may have overwritten the report.
  if (site >= lowered.sites.size()) return fmt::format("kernel \"{}\" faulted, and its report is damaged", kernel.name);
  const FaultSite& place = lowered.sites[site];
  if (place.kind != FaultSite::Kind::assertion) {
    return fmt::format("kernel \"{}\" {}{}{}", kernel.name, describe_deed(kernel, place, values[0], values[1]),
                       at_line(kernel, place.location), lowered.is_checked ? by_invocation(ids) : "");
  }
  const MessageFormat& format = kernel.formats[place.detail];
  const char* opening = format.is_finding ? "" : format.text.empty() ? "assertion failed" : "assertion failed: ";
  return opening + format_message(format, values) + in_kernel(kernel, place.location, ids);
}

Message describe_record(const Kernel& kernel, const PrintSite& site, std::span<const u64> values) {
  const MessageFormat& format = kernel.formats[site.format];
  if (!format.is_finding) return {MessageKind::print, format_message(format, values)};
  return {MessageKind::warning, format_message(format, values) + in_kernel(kernel, site.location, values.last(3))};
}

}  // namespace reprise::ir
