#include "base/errors.hpp"

#include <array>

namespace reprise {

struct Error::Text {
  ErrorCode code;
  std::string message, argument, expected, received;
};

Error::Error(ErrorCode code, std::string message, std::string argument, std::string expected, std::string received)
    : text_(std::make_shared<const Text>(
          Text{code, std::move(message), std::move(argument), std::move(expected), std::move(received)})) {}

ErrorCode Error::code() const noexcept { return text_->code; }
const char* Error::what() const noexcept { return text_->message.c_str(); }
const std::string& Error::argument() const noexcept { return text_->argument; }
const std::string& Error::expected() const noexcept { return text_->expected; }
const std::string& Error::received() const noexcept { return text_->received; }

std::string_view to_string(ErrorCode code) noexcept {
  constexpr std::array<std::string_view, 15> kNames{"invalid_argument", "invalid_state", "unsupported",
                                                    "compile_failed",   "out_of_memory", "too_large",
                                                    "kernel_fault",     "not_computed",  "incomplete_recording",
                                                    "not_converged",    "disposed",      "device_lost",
                                                    "unauthorized",     "cancelled",     "bad_file"};
  const auto index = static_cast<std::size_t>(code);
  return index < kNames.size() ? kNames[index] : "unknown";
}

Error detail::bad_argument(std::string_view call, std::string argument, std::string expected, std::string received,
                           ErrorCode code) {
  std::string message = std::string(call) + ": expected " + argument + " to be " + expected + ", received " + received;
  return {code, std::move(message), std::move(argument), std::move(expected), std::move(received)};
}

Error detail::current_error(std::string_view call) {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorCode::out_of_memory, std::string(call) + ": the host is out of memory"};
  } catch (const std::exception& other) {
    return {ErrorCode::invalid_state, std::string(call) + ": an exception was thrown: " + other.what()};
  } catch (...) {
    return {ErrorCode::invalid_state, std::string(call) + ": an exception was thrown"};
  }
}

Error detail::reworded(const Error& error, std::string message) {
  return {error.code(), std::move(message), error.argument(), error.expected(), error.received()};
}

}  // namespace reprise
