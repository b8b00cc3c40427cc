#pragma once

#include <reprise/any_kernel.hpp>

#include <map>
#include <mutex>
#include <tuple>

namespace reprise::detail {

/// The runtime's own kernels, made at first use.
class BuiltinKernels {
 public:
  /// Takes (out, value), with a thread for each element.
  AnyKernel fill(ElementType type);
  /// Takes (from, to), with a thread for each element.
  AnyKernel copy(ElementType type);
  /// See `recording/loop_control.hpp`.
  AnyKernel loop_control(u32 pairs, u32 addresses);

 private:
  enum class Kind : u8 { fill, copy, loop_control };
  using Key = std::tuple<Kind, u64, u64>;

  AnyKernel transfer(Kind kind, ElementType type);
  template <class Make>
  AnyKernel find(const Key& key, const Make& make);

  std::mutex mutex_;
  std::map<Key, AnyKernel> kernels_;
};

}  // namespace reprise::detail
