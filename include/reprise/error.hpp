#pragma once

#include <exception>
#include <memory>
#include <string>
#include <string_view>

#pragma GCC visibility push(default)

namespace reprise {

/// The kind of an `Error`.
enum class ErrorCode {
  invalid_argument,      ///< An argument is wrong, whatever came before.
  invalid_state,         ///< The call is not allowed at this point.
  unsupported,           ///< The device, the machine or the build lacks something.
  compile_failed,        ///< Tracing or compiling a kernel failed.
  out_of_memory,         ///< It may succeed once memory has been freed.
  too_large,             ///< A size is past a fixed limit.
  kernel_fault,          ///< A kernel went out of range, or failed an assertion or a check.
  not_computed,          ///< The bytes were never written.
  incomplete_recording,  ///< A command could not be recorded.
  not_converged,         ///< A loop or an algorithm reached its cap.
  disposed,              ///< The device was closed, or the graph released.
  device_lost,           ///< The device or its server is gone.
  unauthorized,          ///< A token or a certificate was refused.
  cancelled,             ///< A stop was requested.
  bad_file,              ///< A file cannot be read or written, or breaks its format.
};

/// The enumerator's own name.
std::string_view to_string(ErrorCode code) noexcept;

/// What every call in the library throws.
class Error : public std::exception {
 public:
  /// `message` is what `what()` gives.
  Error(ErrorCode code, std::string message, std::string argument = {}, std::string expected = {},
        std::string received = {});

  /// What to test in code, since the wording of messages may change.
  [[nodiscard]] ErrorCode code() const noexcept;
  /// What was called, what was expected and what came.
  [[nodiscard]] const char* what() const noexcept override;
  /// The argument at fault, or empty where no argument is.
  [[nodiscard]] const std::string& argument() const noexcept;
  /// What that argument had to be, or empty.
  [[nodiscard]] const std::string& expected() const noexcept;
  /// What it was, or empty.
  [[nodiscard]] const std::string& received() const noexcept;

 private:
  struct Text;
  // Shared, so that copying an exception cannot throw.
  std::shared_ptr<const Text> text_;
};

}  // namespace reprise

#pragma GCC visibility pop
