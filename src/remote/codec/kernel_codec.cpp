#include "remote/codec/kernel_codec.hpp"

#include <algorithm>

#include "base/handles.hpp"
#include "ir/kernel_state.hpp"
#include "ir/verifier.hpp"
#include "remote/codec/wire_types.hpp"
#include "remote/transport/crypto.hpp"

namespace reprise::detail::remote {
namespace {

using flatbuffers::Offset;
using ir::Op;

constexpr u32 kVersion = 1;
constexpr const char* kWhat = "an encoded kernel";
constexpr u32 kMaxOpNames = 256;

static_assert(static_cast<u8>(Math::fast) == 2 && static_cast<u8>(ir::Space::local) == 2 &&
              ir::kOpCount <= kMaxOpNames);

bool has_op_as_immediate(Op op) {
  return op == Op::subgroup_reduce || op == Op::subgroup_inclusive_scan || op == Op::subgroup_exclusive_scan;
}

// Each part of the IR is taken apart by a structured binding, so that a new field cannot go unsent unnoticed.
class KernelWriter {
 public:
  std::vector<std::byte> write(const ir::Kernel& kernel) && {
    const auto& [name, options, parameters, memories, variables, value_types, files, formats, declared_error, body] =
        kernel;
    const auto& [group_size, bounds, math] = options;
    write_block(body);
    // One a line, as the order of a call's arguments is the compiler's choice and equal kernels must give equal bytes.
    const auto name_at = builder_.CreateString(name);
    const auto parameters_at = write_parameters(builder_, parameters);
    const auto memories_at = write_each(memories, &KernelWriter::write_memory);
    const auto variables_at = write_types(variables);
    const auto values_at = write_types(value_types);
    const auto files_at = builder_.CreateVectorOfStrings(files);
    const auto formats_at = write_each(formats, &KernelWriter::write_format);
    const auto error_at = builder_.CreateString(declared_error);
    const auto ops_at = write_each(ops_, &KernelWriter::write_op_name);
    const auto instructions_at = builder_.CreateVector(instructions_);
    const auto operands_at = builder_.CreateVector(operands_);
    const auto blocks_at = builder_.CreateVector(block_sizes_);
    return finished(builder_, wire::CreateKernel(builder_, kVersion, name_at, group_size.x, group_size.y, group_size.z,
                                                 bounds == Bounds::off, static_cast<u8>(math), parameters_at,
                                                 memories_at, variables_at, values_at, files_at, formats_at, error_at,
                                                 ops_at, instructions_at, operands_at, blocks_at));
  }

 private:
  template <class Item, class Argument, class Table>
  Offset<flatbuffers::Vector<Offset<Table>>> write_each(const std::vector<Item>& items,
                                                        Offset<Table> (KernelWriter::*write_one)(Argument)) {
    std::vector<Offset<Table>> written;
    written.reserve(items.size());
    for (const Item& item : items) written.push_back((this->*write_one)(item));
    return builder_.CreateVector(written);
  }

  Offset<flatbuffers::Vector<u8>> write_types(const std::vector<ScalarType>& types) {
    return builder_.CreateVector(reinterpret_cast<const u8*>(types.data()), types.size());
  }

  Offset<flatbuffers::String> write_op_name(Op op) { return builder_.CreateString(std::string(ir::name_of(op))); }

  Offset<wire::Memory> write_memory(const ir::Memory& memory) {
    const auto& [space, element, parameter, count] = memory;
    const wire::ElementType type = to_wire(element);
    return wire::CreateMemory(builder_, static_cast<u8>(space), &type, parameter, count);
  }

  Offset<wire::Format> write_format(const ir::MessageFormat& format) {
    // Only lowering makes a finding, and what reads one relies on that.
    const auto& [text, arguments, is_finding] = format;
    std::vector<wire::ElementType> types(arguments.size());
    std::ranges::transform(arguments, types.begin(), to_wire);
    const auto text_at = builder_.CreateString(text);
    return wire::CreateFormat(builder_, text_at, builder_.CreateVectorOfStructs(types));
  }

  u8 index_of(Op op) {
    const auto index = std::ranges::find(ops_, op) - ops_.begin();
    if (index == std::ssize(ops_)) ops_.push_back(op);
    return static_cast<u8>(index);
  }

  void write_block(const ir::Block& block) {
    block_sizes_.push_back(static_cast<u32>(block.size()));
    for (const auto& [op, type, lanes, wraps, result, target, offset_bytes, guard, immediate, operands, blocks,
                      location] : block) {
      const u8 op_index = index_of(op);
      instructions_.push_back(wire::CreateInstruction(
          builder_, op_index, static_cast<u8>(type), lanes, wraps, result, target, offset_bytes, guard,
          has_op_as_immediate(op) ? index_of(static_cast<Op>(immediate)) : immediate, static_cast<u16>(operands.size()),
          static_cast<u8>(blocks.size()), location.file, location.line));
      operands_.insert(operands_.end(), operands.begin(), operands.end());
      for (const ir::Block& inner : blocks) write_block(inner);
    }
  }

  flatbuffers::FlatBufferBuilder builder_;
  std::vector<Op> ops_;
  std::vector<Offset<wire::Instruction>> instructions_;
  std::vector<u32> operands_;
  std::vector<u32> block_sizes_;
};

// It checks only what it needs to stay within its lists and its stack. The rest is the verifier's.
class KernelReader : Reader {
 public:
  KernelReader(const wire::Kernel& source, u64 size_bytes)
      : Reader(kWhat), source_(source), unread_bytes_(size_bytes) {}

  ir::Kernel read() && {
    require_version(source_.version(), kVersion);
    ir::Kernel kernel{.name = text(source_.name()),
                      .options = {{source_.group_size_x(), source_.group_size_y(), source_.group_size_z()},
                                  source_.bounds_off() ? Bounds::off : Bounds::on,
                                  static_cast<Math>(source_.math())},
                      .parameters = read_parameters({source_.parameters(), *this}),
                      .variables = types(source_.variables()),
                      .value_types = types(source_.value_types()),
                      .declared_error = text(source_.declared_error())};
    for (List memories(source_.memories(), *this); !memories.is_done();) {
      const wire::Memory& memory = *memories.next();
      kernel.memories.push_back(
          {static_cast<ir::Space>(memory.space()), from_wire(memory.element()), memory.parameter(), memory.count()});
    }
    for (List files(source_.files(), *this); !files.is_done();) kernel.files.push_back(text(files.next()));
    for (List formats(source_.formats(), *this); !formats.is_done();) kernel.formats.push_back(format(*formats.next()));
    read_op_names(kernel);
    kernel.body = block(0);
    require(instructions_.is_done() && operands_.is_done() && block_sizes_.is_done(), "its body leaves parts over");
    return kernel;
  }

 private:
  // One string may be named any number of times, so a few bytes could otherwise ask for all of the host's memory.
  void spend(u64 size_bytes) {
    require(size_bytes <= unread_bytes_, "its parts overlap");
    unread_bytes_ -= size_bytes;
  }

  std::string text(const flatbuffers::String* string) {
    spend(string == nullptr ? 0 : string->size());
    return text_of(string);
  }

  std::vector<ScalarType> types(const flatbuffers::Vector<u8>* numbers) const {
    std::vector<ScalarType> read;
    for (List list(numbers, *this); !list.is_done();) read.push_back(static_cast<ScalarType>(list.next()));
    return read;
  }

  ir::MessageFormat format(const wire::Format& source) {
    ir::MessageFormat read{.text = text(source.text())};
    for (List arguments(source.arguments(), *this); !arguments.is_done();) {
      const wire::ElementType type = arguments.next();
      spend(sizeof type);
      read.arguments.push_back(from_wire(&type));
    }
    return read;
  }

  void read_op_names(const ir::Kernel& kernel) {
    List names(source_.op_names(), *this);
    limit(names.size(), kMaxOpNames, "kinds of operation");
    while (!names.is_done()) {
      const std::string name = text(names.next());
      const std::optional<Op> op = ir::op_named(name);
      if (!op) {
        throw Error(ErrorCode::unsupported, "kernel \"" + kernel.name + "\" uses the operation \"" + name +
                                                "\", which this release does not have");
      }
      ops_.push_back(*op);
    }
  }

  [[nodiscard]] Op op_at(u64 index) const {
    require(index < ops_.size(), "an operation has no name");
    return ops_[index];
  }

  ir::Block block(u32 depth) {
    limit(depth, ir::kMaxNesting, "levels of nesting");
    ir::Block read;
    for (u32 left = block_sizes_.next(); left > 0; --left) read.push_back(instruction(*instructions_.next(), depth));
    return read;
  }

  ir::Instruction instruction(const wire::Instruction& source, u32 depth) {
    const Op op = op_at(source.op());
    ir::Instruction read{op,
                         static_cast<ScalarType>(source.type()),
                         source.lanes(),
                         source.wraps(),
                         source.result(),
                         source.target(),
                         source.offset_bytes(),
                         source.guard(),
                         has_op_as_immediate(op) ? static_cast<u64>(op_at(source.immediate())) : source.immediate()};
    read.location = {source.file(), source.line()};
    for (u32 left = source.operands(); left > 0; --left) read.operands.push_back(operands_.next());
    for (u32 left = source.blocks(); left > 0; --left) read.blocks.push_back(block(depth + 1));
    return read;
  }

  const wire::Kernel& source_;
  u64 unread_bytes_;
  std::vector<Op> ops_;
  List<Offset<wire::Instruction>> instructions_{source_.instructions(), *this};
  List<u32> operands_{source_.operands(), *this};
  List<u32> block_sizes_{source_.block_sizes(), *this};
};

ir::Hash hash_of(std::span<const std::byte> bytes, Bounds bounds) {
  const Digest digest = Sha256().add(std::as_bytes(std::span(&bounds, 1))).add(bytes).finish();
  ir::Hash hash;
  std::memcpy(&hash.low, digest.data(), sizeof hash.low);
  std::memcpy(&hash.high, digest.data() + sizeof hash.low, sizeof hash.high);
  return hash;
}

}  // namespace

std::vector<std::byte> encode_kernel(const ir::Kernel& kernel) {
  std::vector<std::byte> bytes = KernelWriter().write(kernel);
  Reader(("kernel \"" + kernel.name + "\", encoded,").c_str()).limit(bytes.size(), kMaxKernelBytes, "bytes");
  return bytes;
}

AnyKernel decode_kernel(std::span<const std::byte> bytes, Trust trust) {
  const Reader reader(kWhat);
  reader.limit(bytes.size(), kMaxKernelBytes, "bytes");
  const Verified<wire::Kernel> source(bytes);
  reader.require(static_cast<bool>(source), "it does not follow the schema");

  auto state = std::make_shared<KernelState>();
  state->ir = KernelReader(*source, bytes.size()).read();
  state->has_forced_bounds = trust == Trust::none && state->ir.options.bounds == Bounds::off;
  if (trust == Trust::none) state->ir.options.bounds = Bounds::on;
  ir::verify(state->ir);
  state->hash = hash_of(bytes, state->ir.options.bounds);
  state->is_foreign = true;
  state->effects = ir::effects_of(state->ir);
  return Handles::make<AnyKernel>(std::shared_ptr<const KernelState>(std::move(state)));
}

}  // namespace reprise::detail::remote
