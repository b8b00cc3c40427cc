#include "runtime/recording/steps.hpp"

#include <algorithm>

#include "runtime/kernel_cache.hpp"

namespace reprise::detail {

Steps::Steps(std::span<const Command> commands, Tape& tape) : tape_(tape) {
  resolve(commands, {nullptr, tape_.constant(1), true}, list);
  std::ranges::sort(separations);
  separations.erase(std::unique(separations.begin(), separations.end()), separations.end());
}

Region Steps::region_of(const AnyBuffer& buffer) {
  const std::shared_ptr<Storage>& storage = Handles::storage(buffer);
  Root root{Root::Kind::parameter, storage->parameter.value_or(0)};
  if (storage->is_real()) {
    const auto [entry, is_new] =
        roots_.try_emplace(storage.get(), Root{Root::Kind::fixed, static_cast<u32>(fixed.size())});
    if (is_new) fixed.push_back(storage);
    root = entry->second;
  } else if (!storage->parameter) {
    root = roots_.at(storage.get());
  }
  return {root, tape_.intern(offset_bytes_of(buffer)),
          tape_.binary(ScalarOp::multiply, tape_.intern(buffer.extent()), tape_.constant(buffer.type().size_bytes))};
}

RegionUse Steps::use(const std::string& command, const AnyBuffer& buffer, AccessMode mode, Node covered,
                     Node is_active) {
  const Region region = region_of(buffer);
  const Node covered_bytes = tape_.binary(ScalarOp::multiply, covered, tape_.constant(buffer.type().size_bytes));
  const RegionUse made{region, mode, covered_bytes, is_active};
  if (region.root.kind == Root::Kind::temporary) {
    if (mode == AccessMode::read_only) check_written(command, made);
    if (is_write(mode)) writes_[region.root.index].emplace(region, is_active);
  }
  return made;
}

// The arena holds what earlier replays left there, so a temporary that nothing wrote would pass for a result.
void Steps::check_written(const std::string& command, const RegionUse& read) {
  if (read.region.size_bytes == Node{}) return;
  const auto begin = [](const Region& region) { return region.offset_bytes; };
  const auto end = [&](const Region& region) { return tape_.binary(ScalarOp::add, begin(region), region.size_bytes); };
  const auto& writes = writes_[read.region.root.index];
  if (writes.contains({read.region, read.is_active}) || writes.contains({read.region, tape_.constant(1)})) return;
  Node is_written;
  for (const auto& [written, is_active] : writes) {
    const Node from = tape_.binary(ScalarOp::max, begin(written), begin(read.region));
    const Node to = tape_.binary(ScalarOp::min, end(written), end(read.region));
    const Node common_bytes = tape_.binary(ScalarOp::subtract, tape_.binary(ScalarOp::max, from, to), from);
    is_written = tape_.binary(ScalarOp::max, is_written, tape_.binary(ScalarOp::min, common_bytes, is_active));
  }
  const Node reads = tape_.binary(ScalarOp::min, read.region.size_bytes, read.is_active);
  if (reads == Node{} || (is_written.is_constant && is_written != Node{})) return;
  if (is_written == Node{}) {
    throw Error(ErrorCode::not_computed, command + " reads a temporary that no command before it writes");
  }
  uncertain_reads.try_emplace({reads, is_written}, command);
}

void Steps::resolve(std::span<const Command> commands, const Context& context, std::vector<Step>& steps) {
  for (const Command& command : commands) {
    if (const auto* launch = std::get_if<LaunchCommand>(&command.value)) {
      steps.push_back(resolve_launch(*launch, context));
    } else if (const auto* loop = std::get_if<LoopCommand>(&command.value)) {
      const Node has_turns = tape_.binary(ScalarOp::min, context.is_active, tape_.intern(loop->max_turns));
      steps.push_back(resolve_loop(*loop, context, {loop, has_turns, context.is_certain && !loop->flag}));
      resolve(loop->copies_back, {context.loop, has_turns, false}, steps);
    } else if (const auto* separation = std::get_if<SeparationCommand>(&command.value)) {
      separations.push_back({separation->rule, region_of(separation->first), region_of(separation->second)});
    } else if (const AnyBuffer& buffer = std::get<AllocCommand>(command.value).buffer; !storage_of(buffer).is_real()) {
      roots_[&storage_of(buffer)] = {Root::Kind::temporary, static_cast<u32>(temporaries.size())};
      temporaries.push_back({region_of(buffer).size_bytes, context.loop});
      writes_.emplace_back();
    }
  }
}

Step Steps::resolve_launch(const LaunchCommand& launch, const Context& context) {
  for (const Scalar<u64>& check : launch.checks) tape_.intern(check);
  const Node has_invocations = tape_.intern(is_active(launch));
  // In a loop of no turns it reads nothing, whatever its count.
  const Node runs =
      context.is_active == Node{} ? Node{} : tape_.binary(ScalarOp::min, context.is_active, has_invocations);
  const std::string name = command_name(Handles::state(launch.kernel)->ir);
  Step step{.launch = &launch};
  for_each_use(launch, [&](const AnyBuffer& buffer, AccessMode mode, const Scalar<u64>& covered) {
    const bool covers = context.is_certain && is_write(mode);
    step.uses.push_back(use(name, buffer, mode, covers ? tape_.intern(min(covered, buffer.extent())) : Node{}, runs));
    if (is_write(mode)) step.uses.back().writer = Handles::state(launch.kernel)->hash.low;
  });
  return step;
}

Step Steps::resolve_loop(const LoopCommand& loop, const Context& context, const Context& inside) {
  const std::string name = loop.flag ? "repeat_while" : "repeat";
  Step step{.loop = &loop};
  if (loop.flag) step.uses.push_back(use(name, loop.flag, AccessMode::read_only, {}, context.is_active));
  const Node counted = context.is_certain ? tape_.constant(1) : Node{};
  step.uses.push_back(use(name, loop.turns, AccessMode::write, counted, context.is_active));
  step.uses.push_back(use(name, loop.state, AccessMode::write, {}, context.is_active));
  resolve(loop.body, inside, step.body);
  for (const Step& inner : step.body) step.uses.insert(step.uses.end(), inner.uses.begin(), inner.uses.end());
  separate_swapped(loop, step);
  // From the second turn on, each of a pair is read and written as the body reads and writes the other.
  for (const AccessMode mode : {AccessMode::write, AccessMode::read}) {
    for (const AnyBuffer& buffer : loop.swapped) step.uses.push_back(use(name, buffer, mode, {}, inside.is_active));
  }
  return step;
}

void Steps::separate_swapped(const LoopCommand& loop, const Step& step) {
  std::vector<Region> apart;
  if (loop.flag) apart.push_back(region_of(loop.flag));
  for (const AnyBuffer& buffer : loop.swapped) {
    const Region swapped = region_of(buffer);
    for (const Region& other : apart) separations.push_back({Separation::swapped, other, swapped});
    apart.push_back(swapped);
    for (const RegionUse& inner : step.uses) {
      if (inner.region == swapped || !may_alias(inner.region.root, swapped.root)) continue;
      separations.push_back({Separation::swapped_part, inner.region, swapped});
    }
  }
}

}  // namespace reprise::detail
