#pragma once

#include <optional>
#include <span>
#include <string>

namespace reprise::detail {

/// A library opened at run time. It is never closed, since drivers leave threads and exit handlers behind.
class SharedLibrary {
 public:
  /// The first of `names` that loads. If none does, `reason` gets the loader's words for the first.
  static std::optional<SharedLibrary> open(std::span<const std::string> names, std::string& reason);

  /// Null if the library lacks it.
  template <class Function>
  [[nodiscard]] Function find(const char* symbol) const {
    return reinterpret_cast<Function>(find_address(symbol));
  }

 private:
  explicit SharedLibrary(void* handle) : handle_(handle) {}
  [[nodiscard]] void* find_address(const char* symbol) const;

  void* handle_;
};

}  // namespace reprise::detail
