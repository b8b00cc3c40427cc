#include "lang/tracer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <utility>

#include "ir/kernel_state.hpp"
#include "ir/op_classes.hpp"
#include "ir/printer.hpp"
#include "ir/verifier.hpp"

namespace reprise::lang {
namespace {

// Both are initialised before any code runs, so a kernel may be a global in any file.
constinit thread_local Tracer* current_tracer = nullptr;
constinit std::atomic<u64> next_trace{Value::kFirstTrace};

}  // namespace

Tracer::Tracer(ir::Kernel& kernel, Line line)
    : Builder(kernel, kernel.body), id_(next_trace++), outer_(current_tracer) {
  move_to(line);
  current_tracer = this;
}

Tracer::~Tracer() { current_tracer = outer_; }

Tracer& Tracer::at(Line line) {
  if (current_tracer == nullptr) {
    const std::string where = line.file == nullptr ? "" : fmt::format("{}:{}: ", line.file, line.number);
    throw Error(ErrorCode::invalid_state,
                where + "the kernel language was used outside a kernel's lambda, or on another thread");
  }
  current_tracer->move_to(line);
  // Stopping here keeps a runaway C++ loop from taking all memory.
  if (current_tracer->kernel().value_types.size() > ir::kMaxInstructions) {
    current_tracer->fail(
        fmt::format("expected at most {} values: use for_ in place of a long C++ loop", ir::kMaxInstructions));
  }
  return *current_tracer;
}

void Tracer::move_to(Line line) {
  if (line.file == nullptr) return;
  std::vector<std::string>& files = kernel().files;
  const auto file = static_cast<u32>(std::find(files.begin(), files.end(), line.file) - files.begin());
  if (file == files.size()) files.emplace_back(line.file);
  location_ = {file, line.number};
  set_location(location_);
}

void Tracer::fail(std::string_view reason) {
  if (!error_) error_ = ir::kernel_error(kernel(), location_, reason);
  throw Error(*error_);
}

Value Tracer::add(Node node) {
  node.scope = scope_;
  node.location = location_;
  nodes_.push_back(std::move(node));
  return {id_, nodes_.size() - 1};
}

const Node& Tracer::node(Value handle) {
  if (handle.trace < Value::kFirstTrace) fail("a Var is used after it was moved from");
  if (handle.trace != id_) fail("a value is used outside its kernel: it was made while another was traced");
  const Node& found = nodes_[handle.payload];
  if (!scope_is_open_[found.scope]) {
    fail(
        fmt::format("a value is used outside its branch or loop body: it was made at {}. Assign it to a Var that is "
                    "declared outside",
                    ir::describe(kernel(), found.location)));
  }
  return found;
}

Parts Tracer::parts(const Input& input) {
  const ScalarType type = part_type(input.type);
  ir::ValueId each = ir::kNoValue;
  if (input.value.trace == Value::kBits) {
    each = constant(type, input.value.payload);
  } else if (input.value.trace == Value::kUnrounded) {
    each = float_constant(type, std::bit_cast<f64>(input.value.payload));
  } else if (const Node& found = node(input.value); found.kind == Node::Kind::argument) {
    return fetch_argument(found.target, found.offset_bytes, input.type);
  } else if (found.parts.size() == 1) {
    each = found.parts.front();
  } else {
    return found.parts;
  }
  Parts same(part_count(input.type), each);
  return same;
}

Parts Tracer::fetch_argument(u32 parameter, u32 offset_bytes, ElementType type) {
  // Only a packed struct has misaligned fields, which are then put together from bytes.
  const bool is_aligned = offset_bytes % ir::size_bytes(part_type(type)) == 0;
  const ScalarType unit = is_aligned ? part_type(type) : ScalarType::u8;
  Parts units;
  for (u32 at = 0; at < type.size_bytes; at += ir::size_bytes(unit)) {
    units.push_back(
        define({.op = ir::Op::argument, .type = unit, .target = parameter, .offset_bytes = offset_bytes + at}));
  }
  return extract(*this, units, 0, type);
}

u32 Tracer::new_memory(const ir::Memory& memory) {
  kernel().memories.push_back(memory);
  return static_cast<u32>(kernel().memories.size() - 1);
}

u32 Tracer::stand_in_memory() {
  if (!stand_in_memory_)
    stand_in_memory_ = new_memory({.space = ir::Space::local, .element = element_type_of<u8>(), .count = 1});
  return *stand_in_memory_;
}

u32 Tracer::tile_memory(ScalarType type) {
  const auto [entry, is_new] = tile_memories_.try_emplace(type);
  if (is_new) entry->second = new_memory({.space = ir::Space::shared, .element = ir::element_type(type)});
  return entry->second;
}

ir::Block Tracer::scoped(detail::FunctionRef<void()> fill) {
  if (depth_ == ir::kMaxNesting) fail(fmt::format("branches and loops are nested more than {} deep", ir::kMaxNesting));
  const u32 outer = std::exchange(scope_, static_cast<u32>(scope_is_open_.size()));
  scope_is_open_.push_back(true);
  ++depth_;
  const auto close = [&] {
    --depth_;
    scope_is_open_[std::exchange(scope_, outer)] = false;
  };
  try {
    ir::Block block = nested(fill);
    drop_unreachable(block);
    close();
    return block;
  } catch (...) {
    close();
    throw;
  }
}

void Tracer::append_at(ir::Location location, ir::Instruction instruction) {
  location_ = location;
  set_location(location);
  statement(std::move(instruction));
}

void drop_unreachable(ir::Block& block) {
  const auto jump = std::ranges::find_if(block, [](const ir::Instruction& step) { return ir::is_jump(step.op); });
  if (jump != block.end()) block.erase(jump + 1, block.end());
}

ir::Op op_named(std::string_view name) { return ir::op_named(name).value(); }

}  // namespace reprise::lang

namespace reprise::detail {

using lang::Node;
using lang::Tracer;

namespace {

// Parameters are the first nodes, in order.
void declare_parameters(Tracer& tracer, std::span<const Parameter> parameters) {
  for (u32 position = 0; position < parameters.size(); ++position) {
    const auto [kind, type] = parameters[position];
    if (kind != Parameter::Kind::scalar) {
      tracer.add({.kind = Node::Kind::memory, .target = tracer.new_memory({.element = type, .parameter = position})});
    } else if (type.scalar == ScalarType::structure) {
      tracer.add({.kind = Node::Kind::argument, .target = position});
    } else {
      tracer.add(tracer.fetch_argument(position, 0, type));
    }
  }
}

}  // namespace

AnyKernel trace::kernel(std::string_view name, std::span<const Parameter> parameters, const KernelOptions& options,
                        FunctionRef<void()> body, Line line) {
  ir::Kernel traced{
      .name = std::string(name), .options = options, .parameters = {parameters.begin(), parameters.end()}};
  Tracer tracer(traced, line);
  std::optional<Error> thrown;
  try {
    declare_parameters(tracer, parameters);
    body();
    lang::drop_unreachable(traced.body);
  } catch (const std::exception& exception) {
    thrown = ir::kernel_error(traced, tracer.location(), fmt::format("its lambda then threw: {}", exception.what()));
  } catch (...) {
    thrown = ir::kernel_error(traced, tracer.location(), "its lambda then threw something that is no std::exception");
  }
  return make_kernel(std::move(traced), tracer.error() ? tracer.error() : thrown);
}

Value trace::parameter(u32 position) { return Tracer::at({}).handle(position); }

void trace::declare_error(std::string_view reason, Line line) {
  Tracer& tracer = Tracer::at(line);
  std::string& declared = tracer.kernel().declared_error;
  if (declared.empty()) {
    declared = fmt::format("{} (declared at {})", reason, ir::describe(tracer.kernel(), tracer.location()));
  }
}

}  // namespace reprise::detail
