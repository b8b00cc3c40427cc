#pragma once

#include <reprise/argument.hpp>

#include <memory>
#include <span>

namespace reprise {

class Device;

namespace detail {
class RecordingState;
}

/// A `Recording` whose arguments are checked at run time.
class AnyRecording {
 public:
  // A move copies, so no handle is ever empty.
  AnyRecording(const AnyRecording&) = default;
  AnyRecording& operator=(const AnyRecording&) = default;

  [[nodiscard]] std::span<const Parameter> parameters() const noexcept;
  [[nodiscard]] Device device() const;

 protected:
  /// Throws `invalid_argument` unless the recording takes exactly `expected`.
  void require_parameters(std::span<const Parameter> expected) const;

 private:
  friend struct detail::Handles;
  explicit AnyRecording(std::shared_ptr<detail::RecordingState> state) noexcept : state_(std::move(state)) {}

  std::shared_ptr<detail::RecordingState> state_;
};

/// A list of commands with parameters, made by `record` or by a capture window. `Params` are `Buffer` and `Scalar`.
template <class... Params>
class Recording : public AnyRecording {
 public:
  /// Throws `invalid_argument` if `recording` takes other parameters.
  explicit Recording(const AnyRecording& recording) : AnyRecording(recording) {
    const Parameter expected[] = {detail::ParameterTraits<Params>::parameter..., Parameter{}};
    require_parameters({expected, sizeof...(Params)});
  }
};

}  // namespace reprise
