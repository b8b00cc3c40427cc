#pragma once

#include <exception>
#include <memory>
#include <string>
#include <string_view>

#pragma GCC visibility push(default)

namespace reprise {

enum class ErrorCode {
  invalid_argument,
  invalid_state,
  unsupported,
  compile_failed,
  out_of_memory,
  too_large,
  kernel_fault,
  not_computed,
  incomplete_recording,
  not_converged,
  disposed,
  device_lost,
  unauthorized,
  cancelled,
  bad_file,
};

/// The enumerator's own name.
std::string_view to_string(ErrorCode code) noexcept;

/// What every call in the library throws.
class Error : public std::exception {
 public:
  Error(ErrorCode code, std::string message, std::string argument = {}, std::string expected = {},
        std::string received = {});

  [[nodiscard]] ErrorCode code() const noexcept;
  /// What was called, what was expected and what came.
  [[nodiscard]] const char* what() const noexcept override;
  /// The argument at fault, or empty where no argument is.
  [[nodiscard]] const std::string& argument() const noexcept;
  [[nodiscard]] const std::string& expected() const noexcept;
  [[nodiscard]] const std::string& received() const noexcept;

 private:
  struct Text;
  // Shared, so that copying an exception cannot throw.
  std::shared_ptr<const Text> text_;
};

}  // namespace reprise

#pragma GCC visibility pop
