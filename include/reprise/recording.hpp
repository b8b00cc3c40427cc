#pragma once

#include <reprise/argument.hpp>

#include <memory>
#include <span>
#include <string>

#pragma GCC visibility push(default)

namespace reprise {

class Device;

/// A `Recording` whose arguments are checked at run time.
class AnyRecording {
 public:
  // A move copies, so no handle is ever empty.
  AnyRecording(const AnyRecording&) = default;
  AnyRecording& operator=(const AnyRecording&) = default;

  /// In the order of the lambda's, after its stream.
  [[nodiscard]] std::span<const Parameter> parameters() const noexcept;
  /// The one on whose streams it can be replayed.
  [[nodiscard]] Device device() const;
  /// Writes the recording, its kernels and what its fixed buffers hold now to a file that `load_recording` reads on any
  /// device. The file is replaced whole or not at all. Throws `bad_file`, or what reading a fixed buffer does.
  void save(const std::string& path) const;
  /// For people to read: the commands as recorded, and what the optimiser made of them. Its wording may change.
  [[nodiscard]] std::string explain() const;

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

#pragma GCC visibility pop
