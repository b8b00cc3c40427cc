#pragma once

// A card's primary context, the meaning of the driver's errors, and owners for its objects.

#include <atomic>
#include <utility>

#include "backends/cuda/driver.hpp"

namespace reprise::cuda {

class Context {
 public:
  Context(const Driver& functions, int device);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  /// Makes the context current on this thread, and then puts back any that the caller had.
  class Scope {
   public:
    explicit Scope(const Context& context) noexcept;
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    const Driver& driver_;
    bool must_pop_ = false;
  };

  [[nodiscard]] ContextHandle handle() const { return handle_; }
  /// Throws the `Error` that `result` stands for. `action` completes "could not ...".
  void check(Result result, const char* action) const {
    if (result != Result::success) fail(result, action);
  }
  /// Throws `device_lost` if any earlier call has.
  void check_alive() const { check(loss_.load(std::memory_order_relaxed), "go on"); }

  const Driver& driver;

 private:
  [[noreturn]] void fail(Result result, const char* action) const;

  int device_;
  ContextHandle handle_ = nullptr;
  mutable std::atomic<Result> loss_ = Result::success;
};

/// Owns a driver object, which `kDestroy` ends.
template <class Handle, Result (*Driver::*kDestroy)(Handle)>
class Owned {
 public:
  explicit Owned(const Context& context) : context_(&context) {}
  Owned(Owned&& other) noexcept : context_(other.context_), handle_(std::exchange(other.handle_, {})) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(context_, other.context_);
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Owned() {
    if (handle_ == Handle{}) return;
    const Context::Scope scope(*context_);
    // This fails only once the device is lost, when there is nothing left to release.
    (context_->driver.*kDestroy)(handle_);
  }

  [[nodiscard]] Handle get() const { return handle_; }
  /// For the call that makes the object.
  [[nodiscard]] Handle* out() { return &handle_; }

 private:
  const Context* context_;
  Handle handle_{};
};

using OwnedStream = Owned<StreamHandle, &Driver::stream_destroy>;
using OwnedModule = Owned<ModuleHandle, &Driver::module_unload>;
using OwnedGraph = Owned<GraphHandle, &Driver::graph_destroy>;
using OwnedGraphExec = Owned<GraphExecHandle, &Driver::graph_exec_destroy>;

}  // namespace reprise::cuda
