#include "runtime/argument_checks.hpp"

#include <fmt/core.h>

#include <bit>

#include "base/errors.hpp"
#include "runtime/device_state.hpp"

namespace reprise::detail {
namespace {

std::string argument_name(FunctionRef<std::string()> callee, std::size_t index) {
  return "argument " + std::to_string(index) + " of " + callee();
}

[[noreturn]] void refuse_kind(const CallSite& site, const std::string& name, const Parameter& parameter,
                              const Argument& argument) {
  const auto describe = [](bool is_buffer, ElementType type) {
    return (is_buffer ? "a buffer of " : "a scalar ") + to_string(type);
  };
  throw bad_argument(
      site.call, name, describe(parameter.kind != Parameter::Kind::scalar, parameter.type),
      describe(argument.is_buffer(), argument.is_buffer() ? argument.buffer().type() : argument.scalar().type()));
}

}  // namespace

void check_buffer(const CallSite& site, FunctionRef<std::string()> name, const AnyBuffer& buffer, bool is_written) {
  if (!buffer) throw bad_argument(site.call, name(), "a buffer", "an empty handle");
  const Storage& storage = storage_of(buffer);
  if (storage.device.get() != &site.device) {
    const std::string& here = site.device.backend->info().name;
    const std::string& there = storage.device->backend->info().name;
    throw bad_argument(site.call, name(), "a buffer on " + here,
                       "one on " + there + (here == there ? ", opened separately" : ""));
  }
  if (is_written && buffer.is_read_only()) throw bad_argument(site.call, name(), "writable", "a read-only buffer");
  // `x = x + 1` in a loop's body leads here, and its writer may not know that the body is recorded.
  if (storage.scope != nullptr && !storage.scope->is_open) {
    throw Error(ErrorCode::invalid_state,
                fmt::format("{}: a parameter or temporary was used outside its recording or loop. To keep a result, "
                            "write or assign it to a buffer or tensor that was made before",
                            site.call));
  }
  require_scope(site.call, storage.scope.get(), site.scope);
  require_scope(site.call, scope_of(Handles::offset_bytes(buffer)), site.scope);
  require_scope(site.call, scope_of(Handles::count(buffer)), site.scope);
}

void check_buffer(const CallSite& site, const char* name, const AnyBuffer& buffer, bool is_written) {
  check_buffer(site, [&] { return std::string(name); }, buffer, is_written);
}

Scalar<u64> check_count(const CallSite& site, const char* name, const AnyScalar& count) {
  require_scope(site.call, scope_of(count), site.scope);
  return count_argument(site.call, name, count);
}

Scalar<u64> check_allocation(const CallSite& site, ElementType type, const AnyScalar& count) {
  const bool is_struct = type.scalar == ScalarType::structure;
  const bool is_valid = is_struct ? std::has_single_bit(type.alignment_bytes) && type.size_bytes > 0 &&
                                        type.alignment_bytes <= MemoryPool::kAlignment &&
                                        type.size_bytes % type.alignment_bytes == 0
                                  : type.scalar < ScalarType::structure && type.lanes > 0 &&
                                        type.alignment_bytes == ir::size_bytes(type.scalar) &&
                                        type.size_bytes == u32{type.lanes} * type.alignment_bytes;
  if (!is_valid) {
    throw bad_argument(site.call, "type", "one that element_type_of can give, aligned to at most 256 bytes",
                       fmt::format("{} bytes aligned to {}", type.size_bytes, type.alignment_bytes));
  }
  const u64 limit_bytes = site.device.max_buffer_bytes();
  return require(check_count(site, "count", count), Requirement::Relation::at_most, limit_bytes / type.size_bytes, [&] {
    return Requirement{
        .call = std::string(site.call),
        .argument = "count",
        .reason = fmt::format("the largest buffer of {} has {} bytes", site.device.backend->info().name, limit_bytes),
        .code = ErrorCode::too_large};
  });
}

Scalar<u64> check_alike(const CallSite& site, const char* name, const AnyBuffer& buffer, const char* model_name,
                        const AnyBuffer& model) {
  if (buffer.type() != model.type()) {
    throw bad_argument(site.call, name, "a buffer of " + to_string(model.type()), "one of " + to_string(buffer.type()));
  }
  return require(buffer.extent(), Requirement::Relation::exactly, model.extent(), [&] {
    return Requirement{.call = std::string(site.call),
                       .argument = fmt::format("the size of `{}`", name),
                       .reason = fmt::format("the size of `{}`", model_name)};
  });
}

void check_host_size(std::string_view call, const AnyBuffer& buffer, u64 size_bytes) {
  if (size_bytes == range_of(buffer).size()) return;
  const u64 element_bytes = buffer.type().size_bytes;
  throw bad_argument(call, "values", fmt::format("{} elements", buffer.size()),
                     size_bytes % element_bytes == 0 ? fmt::format("{} elements", size_bytes / element_bytes)
                                                     : fmt::format("{} bytes", size_bytes));
}

void check_argument_count(const CallSite& site, FunctionRef<std::string()> callee, std::size_t expected,
                          std::size_t received) {
  if (expected == received) return;
  throw bad_argument(site.call, "the number of arguments of " + callee(), std::to_string(expected),
                     std::to_string(received));
}

bool fits_as_it_is(const CallSite& site, FunctionRef<std::string()> callee, std::size_t index,
                   const Parameter& parameter, const Argument& argument) {
  const auto name = [&] { return argument_name(callee, index); };
  const bool wants_buffer = parameter.kind != Parameter::Kind::scalar;
  if (argument.is_buffer() && wants_buffer) {
    check_buffer(site, name, argument.buffer(), parameter.kind == Parameter::Kind::buffer);
    if (argument.buffer().type() == parameter.type) return true;
  } else if (!argument.is_buffer() && !wants_buffer) {
    require_scope(site.call, scope_of(argument.scalar()), site.scope);
    return argument.scalar().type() == parameter.type;
  }
  refuse_kind(site, name(), parameter, argument);
}

Argument check_argument(const CallSite& site, FunctionRef<std::string()> callee, std::size_t index,
                        const Parameter& parameter, const Argument& argument) {
  if (fits_as_it_is(site, callee, index, parameter, argument)) return argument;
  return convert_argument(site.call, [&] { return argument_name(callee, index); }, argument.scalar(), parameter.type);
}

bool can_mark(const DeviceState& device, const AnyBuffer& buffer) {
  return is_concrete(buffer) && !buffer.is_read_only() && storage_of(buffer).device.get() == &device;
}

}  // namespace reprise::detail
