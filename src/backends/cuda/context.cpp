#include "backends/cuda/context.hpp"

#include <fmt/core.h>
#include <reprise/error.hpp>

namespace reprise::cuda {
namespace {

/// The errors after which the driver says that the process must be restarted.
bool is_sticky(Result result) {
  const int code = static_cast<int>(result);
  const bool is_kernel_exception = code == 700 || code == 702 || code == 710 || (code >= 714 && code <= 719);
  constexpr int kContained = 226, kMpsClientTerminated = 810, kUnknown = 999;
  return is_kernel_exception || code == kContained || code == kMpsClientTerminated || code == kUnknown ||
         result == Result::deinitialized || result == Result::ecc_uncorrectable ||
         result == Result::nvlink_uncorrectable || result == Result::context_is_destroyed;
}

ErrorCode code_of(Result result) {
  switch (result) {
    case Result::out_of_memory: return ErrorCode::out_of_memory;
    case Result::launch_out_of_resources: return ErrorCode::too_large;
    case Result::not_supported: return ErrorCode::unsupported;
    case Result::invalid_image:
    case Result::no_binary_for_gpu:
    case Result::invalid_ptx:
    case Result::unsupported_ptx_version: return ErrorCode::compile_failed;
    default: return ErrorCode::invalid_state;
  }
}

}  // namespace

Context::Context(const Driver& functions, int device) : driver(functions), device_(device) {
  check(driver.context_retain(&handle_, device), "open the card");
}

Context::~Context() { driver.context_release(device_); }

void Context::fail(Result result, const char* action) const {
  if (is_sticky(result)) {
    Result none = Result::success;
    loss_.compare_exchange_strong(none, result);
    throw Error(ErrorCode::device_lost,
                fmt::format("the CUDA device is lost until the process restarts: {}", driver.describe(loss_)));
  }
  throw Error(code_of(result), fmt::format("CUDA could not {}: {}", action, driver.describe(result)));
}

Context::Scope::Scope(const Context& context) noexcept : driver_(context.driver) {
  ContextHandle current = nullptr;
  driver_.context_current(&current);
  // If this fails, so does the call that the scope is for, which reports it.
  const bool is_pushed = current != context.handle_ && driver_.context_push(context.handle_) == Result::success;
  // A thread with no context keeps the first card's, which the CUDA runtime would give it too. That spares every
  // later launch two driver calls.
  must_pop_ = is_pushed && (current != nullptr || context.device_ != 0);
}

Context::Scope::~Scope() {
  ContextHandle ours = nullptr;
  if (must_pop_) driver_.context_pop(&ours);
}

}  // namespace reprise::cuda
