#include "runtime/recording/instance.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/numbers.hpp"
#include "runtime/failures/repeat_key.hpp"
#include "runtime/forwarder.hpp"
#include "runtime/recording/loop_control.hpp"

namespace reprise::detail {
namespace {

Instance::Bound bound_of(Root root, const Instance::Roots& roots) {
  if (root.kind == Root::Kind::parameter) return roots.parameters[root.index];
  const Storage& storage = *roots.fixed[root.index];
  return {&storage, {0, storage.size_bytes}};
}

ByteRange range_of(const Region& region, u64 root_begin, const Tape::Values& values) {
  const u64 begin = root_begin + values[region.offset_bytes];
  return {begin, begin + values[region.size_bytes]};
}

// Overlaps are found by address, since one allocation may lie behind several storages.
ByteRange addresses_of(const Instance::Bound& bound) {
  const Address base = bound.storage->lease.address();
  return {base + bound.range.begin, base + bound.range.end};
}

bool overlaps_a_parameter(const Instance::Roots& roots) {
  std::vector<ByteRange> given;
  given.reserve(roots.parameters.size());
  for (const Instance::Bound& parameter : roots.parameters) {
    if (!parameter.range.empty()) given.push_back(addresses_of(parameter));
  }
  std::ranges::sort(given);
  return std::ranges::adjacent_find(given, &ByteRange::overlaps) != given.end() ||
         std::ranges::any_of(roots.fixed, [&](const auto& fixed) {
           const ByteRange range = addresses_of({fixed.get(), {0, fixed->size_bytes}});
           const auto next = std::ranges::upper_bound(given, range.begin, {}, &ByteRange::end);
           return next != given.end() && next->overlaps(range);
         });
}

}  // namespace

Instance::Instance(DeviceState& device, std::span<const Parameter> parameters, std::span<const Command> commands,
                   Aliasing aliasing, Packing packing, Optimising optimising, std::shared_ptr<Program> described,
                   std::vector<std::shared_ptr<Storage>>& fixed)
    : Work("replay"), tape_(parameters), signature_(signature_of(commands)) {
  Steps steps(commands, tape_);
  const Arena arena = plan_arena(steps, tape_, packing);
  has_slack_ = arena.has_slack;
  has_arena_ = !steps.temporaries.empty();
  arena_bytes_ = arena.size_bytes;
  plan_ = std::make_shared<const BuiltPlan>(build_plan(device, steps, arena, tape_, aliasing));
  plan_->plan->described = std::move(described);
  summarise(steps, parameters);
  tape_.seal();
  if (!steps.list.empty()) executable_ = device.backend->instantiate(plan_->plan);
  optimiser_ = Optimiser::make(device, plan_, optimising);
  proved_plan_ = ProvedPlan::make(device, plan_, optimising);
  fixed = std::move(steps.fixed);
}

void Instance::summarise(const Steps& steps, std::span<const Parameter> parameters) {
  const auto is_whole_parameter = [&](const Region& region) {
    if (region.root.kind != Root::Kind::parameter) return false;
    const Node element_bytes = tape_.constant(parameters[region.root.index].type.size_bytes);
    return region.size_bytes ==
           tape_.binary(ScalarOp::multiply, tape_.size_of_parameter(region.root.index), element_bytes);
  };
  std::set<RegionUse> seen;
  std::set<Root> sliced;
  for (const Step& step : steps.list) {
    for (const RegionUse& use : step.uses) {
      const Region& region = use.region;
      if (region.root.kind == Root::Kind::temporary || !seen.insert(use).second) continue;
      footprint_.push_back(use);
      const bool is_sure =
          region.offset_bytes.is_constant && (region.size_bytes.is_constant || is_whole_parameter(region));
      if (is_write(use.mode) && !is_sure) sliced.insert(region.root);
    }
  }
  sliced_outputs_.assign(sliced.begin(), sliced.end());
  separations_ = steps.separations;
  uncertain_reads_ = steps.uncertain_reads;
}

Error Instance::explain(const FaultReport& report) const {
  if (report.site() == kNotConvergedSite) {
    const u64 turns = report.words[ir::kReportFirst];
    return {
        ErrorCode::not_converged,
        fmt::format("repeat_while: the flag was still set after max_turns ({}); raise that, or pass rp::AtCap::stop",
                    turns),
        "max_turns", "enough turns to clear the flag", std::to_string(turns)};
  }
  return report.launch() < plan_->kernels.size() ? plan_->kernels[report.launch()]->explain(report)
                                                 : Work::explain(report);
}

const ir::Lowered* Instance::kernel_of_launch(u32 launch) const {
  return launch < plan_->kernels.size() ? &plan_->kernels[launch]->lowered() : nullptr;
}

std::vector<Access> Instance::accesses(const Tape::Values& values, const Roots& roots, bool will_run) const {
  const Signature signature = signature_ ^ repeat_key();
  const Signature unsliced = ~signature;
  std::vector<Access> accesses;
  accesses.reserve(sliced_outputs_.size() + footprint_.size() + 1);
  for (const Root root : will_run ? std::span(sliced_outputs_) : std::span<const Root>()) {
    const Bound bound = bound_of(root, roots);
    accesses.push_back({bound.storage->contents, bound.range, AccessMode::retraction, 0, unsliced});
  }
  for (const RegionUse& use : footprint_) {
    const Bound bound = bound_of(use.region.root, roots);
    if (bound.storage == nullptr || (values.has(use.is_active) && values[use.is_active] == 0)) continue;
    if (!values.has(use.region.offset_bytes) || !values.has(use.region.size_bytes)) {
      if (is_write(use.mode)) {
        accesses.push_back({bound.storage->contents, bound.range, AccessMode::uncertain_write, 0, unsliced});
      }
      continue;
    }
    ByteRange range = range_of(use.region, bound.range.begin, values);
    range.end = std::min(range.end, bound.range.end);
    if (range.empty()) continue;
    const u64 covered_bytes = values.has(use.covered_bytes) ? values[use.covered_bytes] : range.size();
    accesses.push_back(
        {bound.storage->contents, range, use.mode, std::min(covered_bytes, range.size()), mix(signature, use.writer)});
  }
  return accesses;
}

std::optional<Error> Instance::unwritten_read(const Tape::Values& values) const {
  for (const auto& [read, command] : uncertain_reads_) {
    if (values[read.reads] == 0 || values[read.is_written] != 0) continue;
    return Error(ErrorCode::not_computed, command + " was to read a temporary that nothing writes in this replay");
  }
  return std::nullopt;
}

bool Instance::writes_parameter(const Tape::Values& values, u32 index) const {
  return std::ranges::any_of(footprint_, [&](const RegionUse& use) {
    return is_write(use.mode) && values[use.is_active] != 0 && use.region.root == Root{Root::Kind::parameter, index};
  });
}

bool Instance::has_aliases(const Tape::Values& values, const Roots& roots) const {
  if (!overlaps_a_parameter(roots)) return false;
  const auto addresses = [&](const Region& region) {
    return range_of(region, addresses_of(bound_of(region.root, roots)).begin, values);
  };
  for (const RegionUse& given : footprint_) {
    if (given.region.root.kind != Root::Kind::parameter) continue;
    const ByteRange range = addresses(given.region);
    for (const RegionUse& other : footprint_) {
      if (other.region.root == given.region.root || !(is_write(given.mode) || is_write(other.mode))) continue;
      if (range.overlaps(addresses(other.region))) return true;
    }
  }
  return false;
}

void Instance::check_separations(const Tape::Values& values, const Roots& roots) const {
  const auto addresses = [&](const Region& region) {
    const bool is_temporary = region.root.kind == Root::Kind::temporary;
    return range_of(region, is_temporary ? 0 : addresses_of(bound_of(region.root, roots)).begin, values);
  };
  for (const auto& [rule, first_region, second_region] : separations_) {
    const ByteRange first = addresses(first_region);
    const ByteRange second = addresses(second_region);
    if (!may_alias(first_region.root, second_region.root) || !first.overlaps(second)) continue;
    const bool is_allowed =
        (rule == Separation::copy && first == second) || (rule == Separation::swapped_part && second.contains(first));
    if (!is_allowed) throw overlap_error(rule);
  }
}

Executable* Instance::choose_executable(const std::shared_ptr<DeviceState>& device, const Tape::Values& values) const {
  if (Executable* proved = proved_plan_ ? proved_plan_->choose(device, values) : nullptr) return proved;
  Executable* optimised = optimiser_ ? optimiser_->choose(device, values) : nullptr;
  return optimised != nullptr ? optimised : executable_.get();
}

void Instance::enqueue(Backend& backend, QueueIndex queue, Executable& executable, const Tape::Values& values,
                       Address arena, const FaultSlot& fault_slot, const MessageSlot& messages) const {
  const std::array<u64, 7> bases{
      0, arena, fault_slot.claim, fault_slot.report, messages.counters, messages.records, messages.record_words};
  std::vector<u64> words;
  words.reserve(plan_->words.size());
  for (const ReplayWord& word : plan_->words) words.push_back(bases[static_cast<u32>(word.base)] + values[word.node]);
  backend.replay(queue, executable, words);
}

void Instance::forward(Backend& backend, QueueIndex queue, std::span<const u64> arguments, const Storage* arena) const {
  if (!executable_) return;
  std::vector<u64> words(kFirstArgumentWord + arguments.size());
  if (arena != nullptr) {
    words[kArenaAddress] = arena->lease.address();
    words[kArenaBytes] = arena->size_bytes;
  }
  std::ranges::copy(arguments, words.begin() + kFirstArgumentWord);
  backend.replay(queue, *executable_, words);
}

}  // namespace reprise::detail
