#include "ir/passes/fault_notes.hpp"

#include <reprise/error.hpp>

#include <algorithm>
#include <array>
#include <bit>

#include "ir/definitions.hpp"
#include "ir/op_classes.hpp"
#include "ir/passes/hidden_parameters.hpp"
#include "ir/passes/rewrite.hpp"

namespace reprise::ir {
namespace {

constexpr ScalarType kU32 = ScalarType::u32;
constexpr ScalarType kU64 = ScalarType::u64;

}  // namespace

u32 FaultNotes::source_bits() const { return static_cast<u32>(std::bit_width(memory_count_)); }

void FaultNotes::note(Builder& builder, ValueId failed, FaultSite site, ValueId first, ValueId second) {
  note_values(builder, failed, site, std::array{first, second});
}

void FaultNotes::note_values(Builder& builder, ValueId failed, FaultSite site, std::span<const ValueId> values) {
  if (words_.size() < values.size()) words_.resize(values.size());
  if (sites_.empty()) code_ = builder.new_variable(kU32);
  sites_.push_back(site);
  const bool gives_size =
      site.kind != FaultSite::Kind::assertion && values[1] == kNoValue && site.memory < memory_count_;
  if (gives_size) measured_.insert(site.memory);
  const u64 code = (u64{sites_.size()} << source_bits()) | (gives_size ? site.memory + 1 : 0);
  if (code != truncate(code, kU32)) {
    throw Error(ErrorCode::too_large,
                "kernel \"" + kernel_->name + "\": expected its checked accesses times its arrays to be under 2^31");
  }
  const auto keep = [&](Word& word, ValueId value) {
    if (value == kNoValue) return;
    const ScalarType type = builder.type_of(value);
    if (!word.contains(type)) word[type] = builder.new_variable(type);
    builder.store_variable(word[type], value);
  };
  builder.if_(failed, [&] {
    builder.if_(builder.compare(Op::equal, builder.load_variable(code_), builder.constant(kU32, 0)), [&] {
      for (std::size_t word = 0; word < values.size(); ++word) keep(words_[word], values[word]);
      builder.store_variable(code_, builder.constant(kU32, code));
    });
  });
}

bool FaultNotes::is_note(const Instruction& instruction) const {
  if (instruction.op != Op::if_ || instruction.blocks[0].empty() || !instruction.blocks[1].empty()) return false;
  const Instruction& inner = instruction.blocks[0].back();
  if (inner.op != Op::if_ || inner.blocks[0].empty()) return false;
  const Instruction& last = inner.blocks[0].back();
  return last.op == Op::variable_store && last.target == code_;
}

bool FaultNotes::any_is_left() const {
  return contains(kernel_->body,
                  [&](const Instruction& store) { return store.op == Op::variable_store && store.target == code_; });
}

ValueId FaultNotes::has_faulted(Builder& builder) const {
  const ValueId code = builder.load_variable(code_);
  return builder.compare(Op::not_equal, code, builder.constant(kU32, 0));
}

void FaultNotes::emit_report(Builder& builder, u32 claim, u32 report, u32 ticket, bool names_invocation) const {
  const auto with_constant = [&](Op op, ValueId value, u64 bits) {
    return builder.binary(op, value, builder.constant(builder.type_of(value), bits));
  };
  const auto load = [&](const Word& word) {
    ValueId merged = builder.constant(kU64, 0);
    for (const auto& [type, variable] : word) {
      merged = builder.binary(Op::bit_or, merged, builder.cast(kU64, builder.load_variable(variable)));
    }
    return merged;
  };
  const auto store = [&](u64 word, ValueId value) {
    builder.statement(
        {.op = Op::store, .type = kU64, .target = report, .operands = {builder.constant(kU32, word), value}});
  };

  builder.if_(has_faulted(builder), [&] {
    const ValueId whole_ticket = builder.define({.op = Op::argument, .type = kU64, .target = ticket});
    const ValueId generation = builder.cast(kU32, whole_ticket);
    const ValueId held = builder.define({.op = Op::atomic_exchange,
                                         .type = kU32,
                                         .target = claim,
                                         .operands = {builder.constant(kU32, 0), generation}});
    builder.if_(builder.compare(Op::not_equal, held, generation), [&] {
      const ValueId code = builder.load_variable(code_);
      const ValueId source = with_constant(Op::bit_and, code, (u64{1} << source_bits()) - 1);
      ValueId second = load(words_[1]);
      for (const u32 memory : measured_) {
        const ValueId size = builder.define({.op = Op::memory_size, .type = kU64, .target = memory});
        second = builder.select(builder.compare(Op::equal, source, builder.constant(kU32, memory + 1)), size, second);
      }
      store(kReportFirst, load(words_[0]));
      store(kReportSecond, second);
      for (std::size_t word = 2; word < words_.size(); ++word) store(kReportFirst + word, load(words_[word]));
      for (u32 axis = 0; axis < 3 && names_invocation; ++axis) {
        store(kReportInvocation + axis, builder.emit(Op::global_id, kU64, {}, axis));
      }
      const ValueId site = builder.cast(kU64, with_constant(Op::shift_right, code, source_bits()));
      store(kReportSite, builder.binary(Op::bit_or, with_constant(Op::bit_and, whole_ticket, ~u64{0} << 32U), site));
    });
  });
}

std::vector<FaultSite> FaultNotes::report(bool names_invocation) {
  Kernel& kernel = *kernel_;
  const u32 claim = add_hidden_buffer(kernel, kU32);
  const u32 report = add_hidden_buffer(kernel, kU64);
  const u32 ticket = add_hidden_scalar(kernel, kU64);
  if (!any_is_left()) return {};
  names_invocation = names_invocation || std::ranges::count(sites_, FaultSite::Kind::assertion, &FaultSite::kind) > 0;

  rewrite(kernel, [&](Builder& builder, Instruction instruction) {
    if (instruction.op == Op::return_) emit_report(builder, claim, report, ticket, names_invocation);
    builder.append(std::move(instruction));
  });
  if (!is_jump(kernel.body.back().op)) {
    Builder builder(kernel, kernel.body);
    emit_report(builder, claim, report, ticket, names_invocation);
  }
  return sites_;
}

}  // namespace reprise::ir
