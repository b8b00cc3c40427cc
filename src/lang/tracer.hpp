#pragma once

// The state of one trace: the kernel so far, and what the language's handles stand for.

#include <reprise/detail/trace.hpp>
#include <reprise/error.hpp>

#include <deque>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "ir/builder.hpp"
#include "lang/bytes.hpp"

namespace reprise::lang {

using detail::Input;
using detail::Line;
using detail::Lvalue;
using detail::Value;

/// One of the positions that a subscript may have, if the device decides it.
struct Choice {
  /// No value means always.
  ir::ValueId guard = ir::kNoValue;
  u32 offset_bytes = 0;
};

/// What a handle stands for. Only a few of these fields serve each kind.
struct Node {
  enum class Kind : u8 { values, argument, memory, element, variable };
  Kind kind = Kind::values;
  /// The parameter, the memory, or the first of a variable's parts.
  u32 target = 0;
  /// In a struct argument, whose fields are fetched only where they are used.
  u32 offset_bytes = 0;
  /// Of a whole variable or element.
  ElementType type = {};
  /// Of an element.
  ir::ValueId index = ir::kNoValue;
  Parts parts = {};
  std::vector<Choice> choices = {};
  u32 scope = 0;
  ir::Location location = {};
};

class Tracer : public ir::Builder {
 public:
  /// Becomes this thread's tracer until it is destroyed, when any outer one resumes.
  Tracer(ir::Kernel& kernel, Line line);
  ~Tracer();
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;

  /// This thread's tracer, set to emit at `line`. Throws `invalid_state` if it has none.
  static Tracer& at(Line line);

  /// Throws a tracing error at the current line. The first is kept, in case the kernel's lambda catches it.
  [[noreturn]] void fail(std::string_view reason);
  [[nodiscard]] const std::optional<Error>& error() const { return error_; }
  [[nodiscard]] ir::Location location() const { return location_; }

  Value add(Node node);
  Value add(Parts parts) { return add(Node{.parts = std::move(parts)}); }
  Value add(ir::ValueId scalar) { return add(Parts{scalar}); }
  /// The handle that `add` gave the `position`th time.
  [[nodiscard]] Value handle(u32 position) const { return {id_, position}; }
  /// Fails unless `handle` belongs to this kernel and to a block that is still open.
  const Node& node(Value handle);
  /// Emits whatever constants and arguments the input needs.
  Parts parts(const Input& input);
  ir::ValueId scalar(const Input& input) { return parts(input).front(); }
  /// The part of a struct argument that has `type` and starts at `offset_bytes`.
  Parts fetch_argument(u32 parameter, u32 offset_bytes, ElementType type);

  u32 new_memory(const ir::Memory& memory);
  /// What the check of a lane or a member array's position names, as a check must name an array and a value has none.
  u32 stand_in_memory();
  /// The one shared array of all tiles of `type`, which starts empty and grows with each.
  u32 tile_memory(ScalarType type);
  /// The block that `fill` traces, whose values end with it.
  ir::Block scoped(detail::FunctionRef<void()> fill);
  /// Appends a branch or a loop at `location`, as the lines of its blocks have replaced the current one.
  void append_at(ir::Location location, ir::Instruction instruction);

 private:
  void move_to(Line line);

  u64 id_;
  Tracer* outer_;
  std::optional<Error> error_;
  ir::Location location_;
  // A deque, so that adding a node leaves references to the others valid.
  std::deque<Node> nodes_;
  std::vector<bool> scope_is_open_{true};
  std::optional<u32> stand_in_memory_;
  std::map<ScalarType, u32> tile_memories_;
  u32 scope_ = 0;
  u32 depth_ = 0;
};

/// Removes what follows a jump in `block`, as after `if (host_flag) rp::return_();`.
void drop_unreachable(ir::Block& block);

/// The operation that one of the language's own headers names.
ir::Op op_named(std::string_view name);

inline bool is_constant(const Input& input) { return input.value.trace < Value::kFirstTrace; }

}  // namespace reprise::lang
