#include "backends/cpu/threads/whereabouts.hpp"

#include <sched.h>

#include <algorithm>
#include <span>

namespace reprise::cpu {
namespace {

constexpr int kNowhere = -1;

// Narrowing its mask moves a thread at once, and widening it again leaves it where it is.
void move_away_from(std::span<const std::atomic<int>> taken) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0) return;
  cpu_set_t vacant = allowed;
  for (const int core : taken) {
    if (core != kNowhere) CPU_CLR(core, &vacant);
  }
  if (CPU_COUNT(&vacant) > 0 && sched_setaffinity(0, sizeof(vacant), &vacant) == 0) {
    sched_setaffinity(0, sizeof(allowed), &allowed);
  }
}

}  // namespace

Whereabouts::Whereabouts(u32 seats) : cores_(seats) { std::ranges::fill(cores_, kNowhere); }

void Whereabouts::settle(u32 seat, u32 seats) {
  int core = sched_getcpu();
  const std::span lower = std::span(cores_).first(seat);
  if (core != kNowhere && std::ranges::any_of(lower, [&](int other) { return other == core; })) {
    move_away_from(std::span(cores_).first(seats));
    core = sched_getcpu();
  }
  // Every thread reads these at every launch, so they are written only when they change.
  if (cores_[seat] != core) cores_[seat] = core;
}

}  // namespace reprise::cpu
