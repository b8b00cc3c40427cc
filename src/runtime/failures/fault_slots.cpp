#include "runtime/failures/fault_slots.hpp"

#include <cstring>

namespace reprise::detail {
namespace {

constexpr u32 kSlotsPerPage = 1024;
constexpr u64 kClaimBytes = sizeof(u32);
constexpr u64 kReportBytes = ir::kReportWords * sizeof(u64);
// A page's reports are followed by zeros, from which its claims are cleared.
constexpr u64 kZerosOffset = kSlotsPerPage * kReportBytes;

}  // namespace

void FaultSlots::add_page(Backend& backend, QueueIndex queue) {
  Page page{backend.allocate(MemoryKind::device, kSlotsPerPage * kClaimBytes),
            backend.allocate(MemoryKind::host_cached, kZerosOffset + kSlotsPerPage * kClaimBytes)};
  std::memset(page.reports->host, 0, page.reports->size_bytes);
  backend.copy(queue, {page.reports.get(), kZerosOffset}, {page.claims.get(), 0}, kSlotsPerPage * kClaimBytes);
  const auto first = static_cast<u32>(pages_.size() * kSlotsPerPage);
  pages_.push_back(std::move(page));
  for (u32 slot = kSlotsPerPage; slot-- > 0;) free_.push_back({first + slot, false});
}

FaultSlot FaultSlots::acquire(Backend& backend, QueueIndex queue) {
  if (free_.empty()) add_page(backend, queue);
  const FreeSlot slot = free_.back();
  const Page& page = pages_[slot.index / kSlotsPerPage];
  const u64 position = slot.index % kSlotsPerPage;
  if (slot.is_claimed) {
    backend.copy(queue, {page.reports.get(), kZerosOffset}, {page.claims.get(), position * kClaimBytes}, kClaimBytes);
  }
  free_.pop_back();
  return {.index = slot.index,
          .claim = page.claims->address + position * kClaimBytes,
          .report = page.reports->address + position * kReportBytes,
          .claims = {page.claims->address, kSlotsPerPage * kClaimBytes, false}};
}

std::unique_ptr<FaultReport> FaultSlots::release(u32 index) {
  std::byte* bytes = pages_[index / kSlotsPerPage].reports->host + (index % kSlotsPerPage) * kReportBytes;
  u64 site = 0;
  std::memcpy(&site, bytes + ir::kReportSite * sizeof site, sizeof site);
  free_.push_back({index, site != 0});
  if (site == 0) return nullptr;
  auto report = std::make_unique<FaultReport>();
  std::memcpy(report->words.data(), bytes, kReportBytes);
  std::memset(bytes, 0, kReportBytes);
  return report;
}

}  // namespace reprise::detail
