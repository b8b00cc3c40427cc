// Builds every command by the functions that `record` uses, so a decoded recording has passed the same checks as any
// other. The one thing that those take on trust is that a buffer lies within its allocation, and `view` sees to that.

#include "base/numbers.hpp"
#include "ir/types.hpp"
#include "ir/verifier.hpp"
#include "remote/codec/recording_codec.hpp"
#include "remote/codec/wire_types.hpp"
#include "remote/schema/recording_generated.h"
#include "runtime/recording/loops.hpp"
#include "runtime/recording/recorder.hpp"

namespace reprise::detail::remote {
namespace {

using flatbuffers::Offset;
using wire::CommandKind;
using wire::ExpressionKind;

constexpr const char* kWhat = "an encoded recording";
/// For each of commands, expressions and views, and for the words of the arguments.
constexpr u32 kMaxParts = 1U << 20U;
/// Each expression that has a complaint keeps a copy of it.
constexpr u64 kMaxComplaintBytes = mebibytes(256);

class RecordingReader : Reader {
 public:
  RecordingReader(const std::shared_ptr<DeviceState>& device, const wire::Recording& source,
                  std::span<const AnyKernel> kernels, std::span<const AnyBuffer> fixed)
      : Reader(kWhat), device_(device), source_(source), kernels_(kernels), fixed_(fixed) {}

  std::shared_ptr<RecordingState> read() && {
    require_version(source_.version(), kRecordingVersion);
    limit(commands_.size(), kMaxParts, "commands");
    limit(wire_views_.size(), kMaxParts, "views of buffers");
    views_.resize(wire_views_.size());
    std::vector<Parameter> parameters = read_parameters({source_.parameters(), *this});
    make_stand_ins(parameters);
    List expressions(source_.expressions(), *this);
    limit(expressions.size(), kMaxParts, "expressions");
    while (!expressions.is_done()) expressions_.push_back(expression(*expressions.next()));
    read_commands(false);
    require(operands_.is_done() && words_.is_done(), "its commands leave parts over");
    return recorder_.finish(std::move(parameters));
  }

 private:
  /// A whole buffer.
  struct Root {
    AnyBuffer buffer;
    /// For a temporary, the expression that its size came from.
    const AnyScalar* count = nullptr;
  };

  template <class Items>
  auto& pick(Items& items, u32 index, const char* flaw) const {
    require(index < items.size(), flaw);
    return items[index];
  }
  const AnyScalar& expression_at(u32 index) const { return pick(expressions_, index, "an expression is missing"); }

  ElementType checked(ElementType type) const {
    limit(type.size_bytes, ir::kMaxElementBytes, "bytes in one element");
    require(ir::is_well_formed(type) && type.alignment_bytes <= MemoryPool::kAlignment, "a type is none that exists");
    return type;
  }

  void make_stand_ins(std::span<const Parameter> parameters) {
    u64 words = 0;
    for (const Parameter& parameter : parameters) {
      require(parameter.kind <= Parameter::Kind::buffer, "a parameter is of no known kind");
      checked(parameter.type);
      words += ir::word_count(parameter);
      limit(words, kMaxParts, "words of arguments");
      stand_ins_.push_back(recorder_.parameter(static_cast<u32>(stand_ins_.size()), parameter));
    }
  }

  // ---- Numbers.

  AnyScalar expression(const wire::Expression& source) {
    const ElementType type = checked(from_wire(source.type()));
    switch (source.kind()) {
      case ExpressionKind::constant: {
        std::vector<u64> words;
        while (words.size() * sizeof(u64) < type.size_bytes) words.push_back(words_.next());
        return {type, words.data()};
      }
      case ExpressionKind::parameter: {
        const Argument& stand_in = pick(stand_ins_, source.index(), "a parameter is missing");
        return stand_in.is_buffer() ? static_cast<AnyScalar>(stand_in.buffer().extent()) : stand_in.scalar();
      }
      case ExpressionKind::binary: {
        const auto op = static_cast<ScalarOp>(source.op());
        const bool takes_floats = op != ScalarOp::remainder && op != ScalarOp::ceil_div;
        require(op <= ScalarOp::max && type.lanes == 1 &&
                    (ir::is_integer(type.scalar) || (takes_floats && ir::is_float(type.scalar))),
                "an expression's arithmetic does not suit its type");
        return apply(op, type, expression_at(source.left()), expression_at(source.right()));
      }
      case ExpressionKind::convert: return expression_at(source.left()).to(type);
      case ExpressionKind::at_most: return requirement(source, Requirement::Relation::at_most);
      default: require(source.kind() == ExpressionKind::exactly, "an expression is of no known kind");
    }
    return requirement(source, Requirement::Relation::exactly);
  }

  AnyScalar requirement(const wire::Expression& source, Requirement::Relation relation) {
    const wire::Complaint& complaint = *List(source_.complaints(), *this).at(source.index());
    Requirement words{.call = text_of(complaint.call()),
                      .argument = text_of(complaint.argument()),
                      .reason = text_of(complaint.reason()),
                      .code = complaint.is_too_large() ? ErrorCode::too_large : ErrorCode::invalid_argument};
    complaint_bytes_ += words.call.size() + words.argument.size() + words.reason.size();
    limit(complaint_bytes_, kMaxComplaintBytes, "bytes of messages");
    return detail::require(Scalar<u64>(expression_at(source.left())), relation,
                           Scalar<u64>(expression_at(source.right())), [&] { return std::move(words); });
  }

  // ---- Buffers.

  Root root_of(const wire::View& view) const {
    if (view.root_kind() == wire::RootKind::temporary) {
      return pick(temporaries_, view.root(), "a temporary is used before it is allocated");
    }
    if (view.root_kind() == wire::RootKind::fixed) return {pick(fixed_, view.root(), "a fixed buffer is missing")};
    require(view.root_kind() == wire::RootKind::parameter, "a buffer is of no known kind");
    const Argument& stand_in = pick(stand_ins_, view.root(), "a parameter is missing");
    require(stand_in.is_buffer(), "a scalar is used as a buffer");
    return {stand_in.buffer()};
  }

  static Scalar<u64> at_most(const Scalar<u64>& value, const Scalar<u64>& most, const char* argument,
                             const char* reason) {
    return detail::require(value, Requirement::Relation::at_most, most,
                           [&] { return Requirement{.call = "slice", .argument = argument, .reason = reason}; });
  }

  // The checks hang on the count, which every use of a buffer needs. The offset stays as it came, so that planning
  // finds the same dependencies as it did for the sender.
  static AnyBuffer part_of(const AnyBuffer& whole, ElementType type, const Scalar<u64>& offset_bytes,
                           const Scalar<u64>& count) {
    const Scalar<u64> whole_bytes = size_bytes_of(whole);
    const Scalar<u64> before = at_most(offset_bytes, whole_bytes, "the offset in bytes", "the size of the buffer");
    const Scalar<u64> zero =
        at_most(before % u64{type.alignment_bytes}, u64{0}, "the offset's remainder", "an element must be aligned");
    AnyBuffer part = whole;
    Handles::type(part) = type;
    Handles::offset_bytes(part) = offset_bytes;
    Handles::count(part) =
        at_most(count, (whole_bytes - before - zero) / u64{type.size_bytes}, "count", "the elements from offset on");
    return part;
  }

  const AnyBuffer& view(u32 index) {
    AnyBuffer& known = pick(views_, index, "a view of a buffer is missing");
    if (known) return known;
    const wire::View& source = *wire_views_.at(index);
    const ElementType type = checked(from_wire(source.type()));
    const Root root = root_of(source);
    // A parameter's address is aligned only for its own type.
    require(
        source.root_kind() != wire::RootKind::parameter || type.alignment_bytes <= root.buffer.type().alignment_bytes,
        "a parameter is viewed as a type of greater alignment");
    const Scalar<u64> offset_bytes(expression_at(source.offset_bytes()));
    const AnyScalar& count = expression_at(source.count());
    const bool has_its_count =
        &count == root.count || (!count.is_known() && body_of(count) == body_of(root.buffer.extent()));
    const bool is_whole =
        type == root.buffer.type() && has_its_count && offset_bytes.is_known() && bits_of(offset_bytes) == 0;
    return known = is_whole ? root.buffer : part_of(root.buffer, type, offset_bytes, Scalar<u64>(count));
  }

  const AnyBuffer& next_view() { return view(operands_.next()); }
  Count next_count() { return Count(expression_at(operands_.next())); }

  // ---- Commands.

  void read_commands(bool is_in_loop) {
    while (is_in_loop || !commands_.is_done()) {
      const wire::Command& command = *commands_.next();
      switch (command.kind()) {
        case CommandKind::alloc: read_alloc(); break;
        case CommandKind::separate:
          recorder_.add({SeparationCommand{Separation::copy, next_view(), next_view()}});
          break;
        case CommandKind::launch: read_launch(command); break;
        case CommandKind::loop: read_loop(command); break;
        default: return require(command.kind() == CommandKind::end && is_in_loop, "a command is of no known kind");
      }
    }
  }

  void read_alloc() {
    const wire::View& whole = *wire_views_.at(operands_.next());
    const ElementType type = checked(from_wire(whole.type()));
    const AnyScalar& count = expression_at(whole.count());
    temporaries_.push_back({recorder_.temporary(type, check_allocation(site("alloc"), type, count)), &count});
  }

  void read_launch(const wire::Command& command) {
    const AnyKernel& kernel = pick(kernels_, operands_.next(), "a kernel is missing");
    const GridUnit unit = command.counts_groups() ? GridUnit::groups : GridUnit::threads;
    const std::array counts{next_count(), next_count(), next_count()};
    const Grid grid = command.is_counted_on_device() ? Grid(unit, Buffer<const u32>(next_view()), counts[0])
                                                     : Grid(unit, counts[0], counts[1], counts[2]);
    limit(command.size(), ir::kMaxParameters, "arguments of one launch");
    std::vector<Argument> arguments;
    while (arguments.size() < command.size()) arguments.push_back(next_argument());
    recorder_.add({check_launch(site("launch"), kernel, grid, arguments)});
  }

  Argument next_argument() {
    const auto kind = static_cast<wire::ArgumentKind>(operands_.next());
    if (kind == wire::ArgumentKind::expression) return expression_at(operands_.next());
    if (kind == wire::ArgumentKind::view) return next_view();
    require(kind == wire::ArgumentKind::overwritten_view, "an argument is of no known kind");
    return overwrite(next_view());
  }

  void read_loop(const wire::Command& command) {
    const Count max_turns = next_count();
    const Buffer<u32> turns(next_view().slice(0, 1));
    const AnyBuffer flag = command.has_flag() ? Buffer<const u32>(next_view()) : Buffer<const u32>();
    limit(command.size(), ir::kMaxParameters, "swapped buffers");
    require(command.size() % 2 == 0, "a swapped buffer has no partner");
    std::vector<AnyBuffer> swapped;
    while (swapped.size() < command.size()) swapped.push_back(next_view());
    record_loop({flag ? "repeat_while" : "repeat", max_turns, swapped, flag ? &flag : nullptr,
                 command.fails_at_cap() ? AtCap::fail : AtCap::stop, turns},
                *device_, recorder_, [this] { read_commands(true); });
  }

  CallSite site(const char* call) const { return {call, *device_, recorder_.scope().get()}; }

  const std::shared_ptr<DeviceState>& device_;
  const wire::Recording& source_;
  const std::span<const AnyKernel> kernels_;
  const std::span<const AnyBuffer> fixed_;
  Recorder recorder_{device_, Recorder::Form::function};

  List<u64> words_{source_.words(), *this};
  List<Offset<wire::View>> wire_views_{source_.views(), *this};
  List<Offset<wire::Command>> commands_{source_.commands(), *this};
  List<u32> operands_{source_.operands(), *this};
  u64 complaint_bytes_ = 0;

  std::vector<Argument> stand_ins_;
  std::vector<AnyScalar> expressions_;
  std::vector<Root> temporaries_;
  // Each is made at its first use, when its temporary exists.
  std::vector<AnyBuffer> views_;
};

}  // namespace

AnyRecording decode_recording(const Device& device, std::span<const std::byte> bytes,
                              std::span<const AnyKernel> kernels, std::span<const AnyBuffer> fixed) {
  const Reader reader(kWhat);
  reader.limit(bytes.size(), kMaxRecordingBytes, "bytes");
  const Verified<wire::Recording> source(bytes);
  reader.require(static_cast<bool>(source), "it does not follow the schema");
  return Handles::make<AnyRecording>(RecordingReader(Handles::state(device), *source, kernels, fixed).read());
}

}  // namespace reprise::detail::remote
