#pragma once

// The compiled, type-erased tracer, to which the language's templates forward. Each call appends to the kernel that
// this thread is tracing, and throws `invalid_state` if there is none.

#include <reprise/any_kernel.hpp>
#include <reprise/detail/function_ref.hpp>

#include <initializer_list>
#include <span>
#include <string_view>

#pragma GCC visibility push(default)

namespace reprise::detail::inline language {

/// A line of the user's code. Where no default argument can carry one, it is empty and means the line traced last.
struct Line {
  const char* file;
  u32 number;

  /// As a default argument, the line of the call.
  static constexpr Line here(const char* path = __builtin_FILE(), u32 line = __builtin_LINE()) { return {path, line}; }
};

/// Something that a trace made. Constants belong to no trace, which lets `consteval` code make them.
struct Value {
  static constexpr u64 kBits = 0;       ///< `payload` is a constant's bits.
  static constexpr u64 kUnrounded = 1;  ///< `payload` is an f64, to be rounded to a 16-bit float.
  static constexpr u64 kFirstTrace = 2;

  u64 trace;
  u64 payload;
};

/// A value, and the type and line of its use. One scalar may stand for every lane of a `Vec`.
struct Input {
  Value value;
  ElementType type;
  Line line;
};

/// A variable, an element of an array, or a part of either.
struct Lvalue {
  Value root;
  u32 offset_bytes;
  ElementType type;
  Line line;
};

namespace trace {

AnyKernel kernel(std::string_view name, std::span<const Parameter> parameters, const KernelOptions& options,
                 FunctionRef<void()> body, Line line);
/// A scalar parameter's value, or a buffer parameter's memory.
Value parameter(u32 position);
void declare_error(std::string_view reason, Line line);

// Operations go by the IR's own names, so that they are listed once.
Value apply(std::string_view operation, std::initializer_list<Input> inputs, Line line);
/// Combines the lanes of a `Vec`, from the first to the last.
Value fold(std::string_view operation, const Input& vector);
Value cast(const Input& input, ScalarType type, bool wraps);
Value constant(ElementType type, const void* bytes, Line line);
Value gather(std::initializer_list<Input> lanes);
Value extract(const Input& whole, u32 offset_bytes, ElementType type);
Value insert(const Input& whole, u32 offset_bytes, const Input& part);
Value element(const Input& array, const Input& index, ElementType type);

Lvalue variable(const Input& initial);
Lvalue element(const Lvalue& array, const Input& index, ElementType type);
Value load(const Lvalue& place);
void store(const Lvalue& place, const Input& value);
Value load_wide(const Lvalue& place);
void store_wide(const Lvalue& place, const Input& value);
Value atomic(std::string_view operation, const Lvalue& place, std::initializer_list<Input> inputs);

Value shared_array(ElementType type, u64 count, Line line);
Value local_array(ElementType type, u64 count, Line line);
Value size(Value memory, ScalarType type, Line line);
/// `extents` has a view's size on each axis, or is empty for one plain index.
Lvalue element(Value memory, std::span<const Input> indices, std::span<const Input> extents);
Value load_or(Value memory, std::span<const Input> indices, std::span<const Input> extents, const Input& fallback);

void branch(const Input& condition, FunctionRef<void()> then, const FunctionRef<void()>* otherwise);
Value choose(const Input& condition, FunctionRef<Input()> if_true, FunctionRef<Input()> if_false);
void for_loop(const Input& begin, const Input& end, const Input& step, FunctionRef<void(Value)> body, Line line);
void while_loop(FunctionRef<Input()> condition, FunctionRef<void()> body, Line line);
/// A jump, a barrier or a fence.
void statement(std::string_view operation, Line line);

void print(std::string_view format, std::initializer_list<Input> inputs, Line line);
void assertion(const Input& condition, std::string_view format, std::initializer_list<Input> inputs);

Value id(std::string_view operation, ScalarType type, u32 axis, Line line);
Value group_size(u32 axis, Line line);
/// `combine` is a `Combine`.
Value subgroup_combine(std::string_view operation, const Input& input, u8 combine);
Value subgroup_shuffle(const Input& input, const Input& lane);

}  // namespace trace

}  // namespace reprise::detail::inline language

#pragma GCC visibility pop
