#pragma once

// What is wrong with a call's arguments on its face.

#include <reprise/argument.hpp>
#include <reprise/detail/function_ref.hpp>

#include <span>
#include <string>
#include <string_view>

#include "runtime/symbolic_scalar.hpp"

namespace reprise::detail {

class DeviceState;

/// A call, and where it is made.
struct CallSite {
  std::string_view call;
  const DeviceState& device;
  /// The recording that is being made, if any.
  const Scope* scope = nullptr;
};

/// Throws unless `buffer` is one that the call can use: not empty-handed, on its device, and of its recording.
void check_buffer(const CallSite& site, FunctionRef<std::string()> name, const AnyBuffer& buffer, bool is_written);
void check_buffer(const CallSite& site, const char* name, const AnyBuffer& buffer, bool is_written);

Scalar<u64> check_count(const CallSite& site, const char* name, const AnyScalar& count);

/// The number of elements of a new buffer, whose bytes fit the device's largest.
Scalar<u64> check_allocation(const CallSite& site, ElementType type, const AnyScalar& count);

/// The size of `buffer`, which must have the type and the size of `model`.
Scalar<u64> check_alike(const CallSite& site, const char* name, const AnyBuffer& buffer, const char* model_name,
                        const AnyBuffer& model);

/// Throws unless a host range of `size_bytes` has as many elements as `buffer`.
void check_host_size(std::string_view call, const AnyBuffer& buffer, u64 size_bytes);

/// `callee` is as in `kernel "blur"`.
void check_argument_count(const CallSite& site, FunctionRef<std::string()> callee, std::size_t expected,
                          std::size_t received);

/// Throws unless `argument` suits `parameter`. False for a scalar of another type, which may still convert.
bool fits_as_it_is(const CallSite& site, FunctionRef<std::string()> callee, std::size_t index,
                   const Parameter& parameter, const Argument& argument);

/// `argument`, with a scalar converted to the parameter's type.
Argument check_argument(const CallSite& site, FunctionRef<std::string()> callee, std::size_t index,
                        const Parameter& parameter, const Argument& argument);

/// Whether a call that failed on `device` has bytes of `buffer` to mark.
bool can_mark(const DeviceState& device, const AnyBuffer& buffer);

}  // namespace reprise::detail
