#include <map>
#include <unordered_map>
#include <unordered_set>

#include "remote/codec/recording_codec.hpp"
#include "remote/codec/wire_types.hpp"
#include "remote/schema/recording_generated.h"
#include "runtime/memory/storage.hpp"

namespace reprise::detail::remote {
namespace {

using flatbuffers::Offset;
using wire::CommandKind;
using wire::ExpressionKind;

static_assert(static_cast<u8>(ScalarOp::max) == 7, "these numbers are stored");

u64 key_of(ElementType type) { return std::bit_cast<u64>(type); }

/// Gives equal keys one index, counting from zero.
template <class Key>
u32 intern(std::map<Key, u32>& indices, const Key& key, const auto& on_new) {
  const auto [entry, is_new] = indices.try_emplace(key, static_cast<u32>(indices.size()));
  if (is_new) on_new();
  return entry->second;
}

// Equal expressions and views are written once, so that the decoder sees which ones are the same.
class RecordingWriter {
 public:
  EncodedRecording write(std::span<const Parameter> parameters, std::span<const Command> commands) && {
    write_list(commands);
    const auto parameters_at = write_parameters(builder_, parameters);
    const auto expressions_at = builder_.CreateVector(expressions_);
    const auto words_at = builder_.CreateVector(words_);
    const auto complaints_at = builder_.CreateVector(complaints_);
    const auto views_at = builder_.CreateVector(views_);
    const auto commands_at = builder_.CreateVector(commands_);
    const auto operands_at = builder_.CreateVector(operands_);
    result_.bytes =
        finished(builder_, wire::CreateRecording(builder_, kRecordingVersion, parameters_at, expressions_at, words_at,
                                                 complaints_at, views_at, commands_at, operands_at));
    limit_size(result_.bytes.size());
    return std::move(result_);
  }

 private:
  static void limit_size(u64 size_bytes) {
    Reader("the recording, encoded,").limit(size_bytes, kMaxRecordingBytes, "bytes");
  }

  void write_list(std::span<const Command> commands) {
    // A loop's state and its copies back follow from the rest, and are made again by the decoder.
    std::unordered_set<const Storage*> loop_states;
    for (const Command& command : commands) {
      if (const auto* loop = std::get_if<LoopCommand>(&command.value)) loop_states.insert(&storage_of(loop->state));
    }
    for (const Command& command : commands) {
      const auto* alloc = std::get_if<AllocCommand>(&command.value);
      if (alloc != nullptr && loop_states.contains(&storage_of(alloc->buffer))) continue;
      std::visit([this](const auto& value) { write_command(value); }, command.value);
      // FlatBuffers itself would abort at 2 GiB.
      limit_size(builder_.GetSize() + sizeof(u32) * operands_.size() + sizeof(u64) * words_.size());
    }
  }

  void write_command(const AllocCommand& alloc) {
    // What a capture window allocated and its caller kept is a fixed buffer.
    if (storage_of(alloc.buffer).is_real()) return;
    temporaries_.emplace(&storage_of(alloc.buffer), static_cast<u32>(temporaries_.size()));
    operands_.push_back(view(alloc.buffer));
    commands_.push_back(wire::CreateCommand(builder_, CommandKind::alloc));
  }

  void write_command(const SeparationCommand& separation) {
    operands_.insert(operands_.end(), {view(separation.first), view(separation.second)});
    commands_.push_back(wire::CreateCommand(builder_, CommandKind::separate));
  }

  void write_command(const LaunchCommand& launch) {
    operands_.push_back(intern(kernel_indices_, Handles::state(launch.kernel).get(),
                               [&] { result_.kernels.push_back(launch.kernel); }));
    for (const Scalar<u64>& count : launch.counts) operands_.push_back(expression(count));
    if (launch.device_count) operands_.push_back(view(launch.device_count));
    for (const Argument& argument : launch.arguments) {
      using Kind = wire::ArgumentKind;
      const Kind kind = !argument.is_buffer()               ? Kind::expression
                        : Handles::is_overwritten(argument) ? Kind::overwritten_view
                                                            : Kind::view;
      operands_.push_back(static_cast<u32>(kind));
      operands_.push_back(argument.is_buffer() ? view(argument.buffer()) : expression(argument.scalar()));
    }
    commands_.push_back(wire::CreateCommand(builder_, CommandKind::launch, static_cast<u32>(launch.arguments.size()),
                                            launch.unit == GridUnit::groups, static_cast<bool>(launch.device_count)));
  }

  void write_command(const LoopCommand& loop) {
    operands_.insert(operands_.end(), {expression(loop.max_turns), view(loop.turns)});
    if (loop.flag) operands_.push_back(view(loop.flag));
    for (const AnyBuffer& buffer : loop.swapped) operands_.push_back(view(buffer));
    commands_.push_back(wire::CreateCommand(builder_, CommandKind::loop, static_cast<u32>(loop.swapped.size()), false,
                                            false, static_cast<bool>(loop.flag), loop.at_cap == AtCap::fail));
    write_list(loop.body);
    commands_.push_back(wire::CreateCommand(builder_, CommandKind::end));
  }

  u32 fixed_root(const AnyBuffer& buffer) {
    const Storage& storage = storage_of(buffer);
    const u32 index = intern(fixed_indices_, &storage, [&] {
      result_.fixed.push_back(make_buffer(Handles::storage(buffer), element_type_of<u8>(), storage.size_bytes));
      result_.reach.push_back({storage.size_bytes, 0});
    });
    const ByteRange used = is_concrete(buffer) ? range_of(buffer) : ByteRange{0, storage.size_bytes};
    ByteRange& reach = result_.reach[index];
    reach = {std::min(reach.begin, used.begin), std::max(reach.end, used.end)};
    return index;
  }

  u32 view(const AnyBuffer& buffer) {
    using Kind = wire::RootKind;
    const Storage& storage = storage_of(buffer);
    const Kind kind = storage.is_real() ? Kind::fixed : storage.parameter ? Kind::parameter : Kind::temporary;
    const u32 root = kind == Kind::fixed       ? fixed_root(buffer)
                     : kind == Kind::parameter ? *storage.parameter
                                               : temporaries_.at(&storage);
    const u32 offset_bytes = expression(Handles::offset_bytes(buffer));
    const u32 count = expression(Handles::count(buffer));
    return intern(view_indices_, {static_cast<u64>(kind), root, key_of(buffer.type()), offset_bytes, count}, [&] {
      const wire::ElementType type = to_wire(buffer.type());
      views_.push_back(wire::CreateView(builder_, kind, root, &type, offset_bytes, count));
    });
  }

  u32 complaint(const Requirement& requirement) {
    const bool is_too_large = requirement.code == ErrorCode::too_large;
    return intern(complaint_indices_, {requirement.call, requirement.argument, requirement.reason, is_too_large}, [&] {
      const auto call = builder_.CreateString(requirement.call);
      const auto argument = builder_.CreateString(requirement.argument);
      const auto reason = builder_.CreateString(requirement.reason);
      complaints_.push_back(wire::CreateComplaint(builder_, call, argument, reason, is_too_large));
    });
  }

  u32 expression(const AnyScalar& scalar) {
    if (scalar.is_known()) {
      std::vector<u64> words;
      append_words(scalar, words);
      return node(scalar.type(), ExpressionKind::constant, {}, words);
    }
    const ScalarBody& body = *body_of(scalar);
    if (const auto found = bodies_.find(&body); found != bodies_.end()) return found->second;
    Fields fields;
    if (!body.operands.empty()) fields.left = expression(body.operands[0]);
    if (body.operands.size() > 1) fields.right = expression(body.operands[1]);
    ExpressionKind kind = ExpressionKind::convert;
    if (body.kind == ScalarBody::Kind::parameter) {
      kind = ExpressionKind::parameter;
      fields.index = body.parameter;
    } else if (body.kind == ScalarBody::Kind::binary) {
      kind = ExpressionKind::binary;
      fields.op = static_cast<u8>(body.op);
    } else if (body.kind == ScalarBody::Kind::require) {
      const bool is_exact = body.requirement.relation == Requirement::Relation::exactly;
      kind = is_exact ? ExpressionKind::exactly : ExpressionKind::at_most;
      fields.index = complaint(body.requirement);
    }
    const u32 index = node(scalar.type(), kind, fields, {});
    bodies_.emplace(&body, index);
    return index;
  }

  struct Fields {
    u8 op = 0;
    u32 left = 0;
    u32 right = 0;
    u32 index = 0;
  };

  u32 node(ElementType type, ExpressionKind kind, const Fields& fields, const std::vector<u64>& words) {
    std::vector<u64> key{key_of(type), static_cast<u64>(kind), fields.op, fields.left, fields.right, fields.index};
    for (const u64 word : words) key.push_back(word);
    return intern(expression_indices_, key, [&] {
      const wire::ElementType wire_type = to_wire(type);
      expressions_.push_back(
          wire::CreateExpression(builder_, kind, fields.op, &wire_type, fields.left, fields.right, fields.index));
      words_.insert(words_.end(), words.begin(), words.end());
    });
  }

  flatbuffers::FlatBufferBuilder builder_;
  EncodedRecording result_;
  std::vector<Offset<wire::Expression>> expressions_;
  std::vector<u64> words_;
  std::vector<Offset<wire::Complaint>> complaints_;
  std::vector<Offset<wire::View>> views_;
  std::vector<Offset<wire::Command>> commands_;
  std::vector<u32> operands_;

  std::unordered_map<const ScalarBody*, u32> bodies_;
  std::unordered_map<const Storage*, u32> temporaries_;
  std::map<const Storage*, u32> fixed_indices_;
  std::map<const KernelState*, u32> kernel_indices_;
  std::map<std::vector<u64>, u32> expression_indices_;
  std::map<std::array<u64, 5>, u32> view_indices_;
  std::map<std::tuple<std::string, std::string, std::string, bool>, u32> complaint_indices_;
};

}  // namespace

EncodedRecording encode_recording(std::span<const Parameter> parameters, std::span<const Command> commands) {
  return RecordingWriter().write(parameters, commands);
}

}  // namespace reprise::detail::remote
