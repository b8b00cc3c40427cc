#pragma once

#include <mutex>
#include <optional>
#include <unordered_map>

#include "runtime/device_state.hpp"
#include "runtime/recording/command.hpp"

namespace reprise::detail {

class RecordingState;

/// Collects commands while a recording is made.
class Recorder {
 public:
  enum class Form : u8 {
    function,  ///< `record`.
    window,    ///< A capture window.
    loop,      ///< A loop on a stream that is not recording, replayed at once.
  };

  Recorder(std::shared_ptr<DeviceState> device, Form form) : device_(std::move(device)), form_(form) {}

  [[nodiscard]] Form form() const { return form_; }
  [[nodiscard]] const std::shared_ptr<Scope>& scope() const { return scope_; }
  [[nodiscard]] bool is_in_loop() const;
  /// Whether `alloc` gives a temporary. In a window it gives real memory, which the caller may keep.
  [[nodiscard]] bool plans_allocations() const { return form_ != Form::window || is_in_loop(); }

  /// What commands name in place of the argument at `index`.
  [[nodiscard]] Argument parameter(u32 index, const Parameter& declared) const;
  AnyBuffer temporary(ElementType type, const Scalar<u64>& count);
  /// Notes memory that a window allocated. If nothing holds it when the window ends, it becomes a temporary.
  void adopt(const std::shared_ptr<Storage>& storage);
  void add(Command command);
  /// The commands that `body` adds. If it throws, they are added here, so that `outputs` has them.
  std::vector<Command> collect(FunctionRef<void()> body);
  /// The recording can no longer be whole. The first cause is kept.
  void doom(const Error& cause);

  /// Throws the cause of a doom, or what planning and compiling find. Either way nothing more can be added.
  std::shared_ptr<RecordingState> finish(std::vector<Parameter> parameters);
  /// Ends the recording, and gives what its commands would have done to real memory.
  std::vector<Access> outputs();

 private:
  struct Adopted {
    std::weak_ptr<Storage> real;
    /// What commands name in its place, so that they do not keep it alive.
    std::shared_ptr<Storage> stand_in;
    bool is_used = false;
  };

  AnyBuffer stand_in_for(const AnyBuffer& buffer);
  void close();

  const std::shared_ptr<DeviceState> device_;
  const Form form_;
  const std::shared_ptr<Scope> scope_ = std::make_shared<Scope>();

  mutable std::mutex mutex_;
  // The recording's own list, and then the body of each loop that is open.
  std::vector<std::vector<Command>> lists_{1};
  std::unordered_map<const Storage*, Adopted> adopted_;
  std::optional<Error> doom_;
};

}  // namespace reprise::detail
