#include "backends/vulkan/grid_kernels.hpp"

#include "backends/vulkan/grid_record.hpp"
#include "ir/math/expression.hpp"

namespace reprise::vulkan {
namespace {

using ir::Op;
using ir::math::Expr;
using ir::math::Variable;
using S = ScalarType;

constexpr u32 kGateGroupSize = 128;

/// Builds a kernel whose arguments are words, and which follows addresses. It reaches them as the indices of a buffer
/// of bytes at address zero, which is the argument after the last.
class Source {
 public:
  Source(std::string name, u32 group_size, u32 words) {
    kernel_.name = std::move(name);
    kernel_.options.group_size = {group_size};
    kernel_.parameters.assign(words, {Parameter::Kind::scalar, ir::element_type(S::u64)});
    kernel_.parameters.push_back({Parameter::Kind::buffer, ir::element_type(S::u8)});
    kernel_.memories.push_back({.parameter = words});
  }

  Expr argument(u32 word) { return {builder, builder.define({.op = Op::argument, .type = S::u64, .target = word})}; }
  Expr load(Expr address, S type = S::u64) {
    return Expr(builder, builder.define({.op = Op::load, .type = type, .operands = {address.id()}})).cast(S::u64);
  }
  void store(Expr address, Expr word) {
    builder.statement({.op = Op::store, .type = S::u64, .operands = {address.id(), word.id()}});
  }
  void jump_if(Expr condition, Op jump) {
    if_(condition, [&] { builder.statement({.op = jump}); });
  }
  ir::Kernel finish() { return std::move(kernel_); }

 private:
  ir::Kernel kernel_;

 public:
  ir::Builder builder{kernel_, kernel_.body};
};

using Record = std::vector<Variable>;

void empty(const Record& record) {
  for (const GridWord word : {kGridDispatchXY, kGridDispatchZ}) record[word].set(record[word].get().like(0));
}

/// The device's half of `make_grid_record`.
void shorten(const Record& record, Expr count) {
  const Expr sizes = record[kGridUnitAndGroupSize].get();
  const Expr invocations = ir::math::at_most(count * (sizes & 0xffffffffU), record[kGridInvocations].get());
  const Expr groups = (invocations + (sizes >> 32) - 1) / (sizes >> 32);
  record[kGridInvocations].set(invocations);
  record[kGridDispatchXY].set((record[kGridDispatchXY].get() >> 32 << 32) | groups);
  if_(record[kGridFold].get() != 0, [&] {
    const Expr total = record[kGridGroupsBeforeLastRow].get() + groups;
    const Expr rows = ((total - 1) >> kFoldBitsX) + 1;
    record[kGridDispatchXY].set(ir::math::at_most(total, 1U << kFoldBitsX) | ir::math::at_most(rows, 1U << kFoldBitsY)
                                                                                 << 32);
    record[kGridDispatchZ].set(((rows - 1) >> kFoldBitsY) + 1);
  });
  if_(groups == 0, [&] { empty(record); });
}

void store(Source& source, Expr address, const Record& record) {
  for (u32 word = 0; word < kGridGroupsBeforeLastRow; ++word) source.store(address + 8 * word, record[word].get());
}

ir::Kernel make_count_grid() {
  Source source("count_grid", 1, u32{kCountRecord} + kGridWords);
  Record record;
  for (u32 word = 0; word < kGridWords; ++word) record.emplace_back(source.argument(kCountRecord + word));
  shorten(record, source.load(source.argument(kCountAddress), S::u32));
  store(source, source.argument(kCountTarget), record);
  return source.finish();
}

ir::Kernel make_gate() {
  Source source("gate", kGateGroupSize, kGateWords);
  const auto at_slot = [&](Expr slot) { return source.argument(kGateTable) + slot * 8; };
  const Expr invocation(source.builder, source.builder.emit(Op::local_id, S::u64, {}));
  const Variable region(source.load(source.argument(kGateRegionAddress)));

  if_(source.argument(kGateGo) != 0, [&] {
    const Expr from = source.argument(kGateFrom);
    source.jump_if((from != kOutsideLoops) & (from != region.get()), Op::return_);
    const Expr go = source.load(source.load(at_slot(source.argument(kGateGo) - 1)), S::u32);
    region.set(select(go != 0, source.argument(kGateIfGo), source.argument(kGateIfStop)));
    source.jump_if((from != kOutsideLoops) & (from == region.get()), Op::return_);
    // All must have read the old region.
    source.builder.statement({.op = Op::barrier});
    if_(invocation == 0, [&] {
      source.store(source.argument(kGateRegionAddress), region.get());
      source.store(source.argument(kGateHostAddress), region.get());
    });
  });

  const Variable job(invocation);
  source.builder.loop([&] {
    source.jump_if(job.get() >= source.argument(kGateJobCount), Op::break_);
    const auto field = [&](JobWord word) {
      return source.load(source.argument(kGateFirstJobAddress) + (job.get() * u32{kJobWords} + u32{word}) * 8);
    };
    const Expr first = at_slot(field(kJobSource));
    Record record;
    for (u32 word = 0; word < kGridWords; ++word) record.emplace_back(source.load(first + 8 * word));
    const Expr is_live = (field(kJobRegion) == kOutsideLoops) | (field(kJobRegion) == region.get());
    const Expr count = field(kJobCount);
    if_(is_live & (count != 0), [&] { shorten(record, source.load(source.load(at_slot(count - 1)), S::u32)); });
    if_(~is_live, [&] { empty(record); });
    store(source, at_slot(field(kJobTarget)), record);
    job.set(job.get() + kGateGroupSize);
  });
  return source.finish();
}

}  // namespace

const Pipeline& GridKernels::compiled(std::shared_ptr<Pipeline>& pipeline, ir::Kernel (*make)()) {
  const std::lock_guard lock(mutex_);
  if (!pipeline) pipeline = compiler_.compile(make(), {});
  return *pipeline;
}

const Pipeline& GridKernels::count_grid() { return compiled(count_grid_, &make_count_grid); }
const Pipeline& GridKernels::gate() { return compiled(gate_, &make_gate); }

}  // namespace reprise::vulkan
