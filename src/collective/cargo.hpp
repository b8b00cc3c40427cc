#pragma once

#include <reprise/interop.hpp>

#include <memory>
#include <optional>
#include <vector>

namespace reprise::collective {

/// One call's buffers, as pointers that a carrier can use: the device's own, or those of copies in the host's memory.
/// All that may fail comes before `carry`, and so before the ranks agree.
class Cargo {
 public:
  /// What an output may share with an input.
  struct InPlace {
    u64 offset_bytes;
  };

  struct Input {
    void* pointer = nullptr;
    /// Set if the input's verdict is not in yet. It will have the same one, whatever becomes of the input.
    AnyBuffer witness = {};
  };

  Cargo(const Stream& stream, const char* call, bool is_for_nccl, bool goes_before_verdicts);

  /// Outputs are added first. Both give the pointer for `carry`.
  void* add_output(const AnyBuffer& buffer);
  /// Throws its mark, for which it waits unless the cargo goes before verdicts. One that overlaps an output, other than
  /// `allowed`, is copied.
  Input add_input(const AnyBuffer& buffer, std::optional<InPlace> allowed = {});
  /// Leaves the output at `pointer` as it is.
  void drop_output(const void* pointer);

  /// Calls `move`, after which the outputs count as written.
  void carry(detail::FunctionRef<void(CudaStream)> move);
  /// Waits for the commands that wrote the input, and not for `carry`'s. Throws its mark.
  void await_verdict(const Input& input) const;

 private:
  [[nodiscard]] AnyBuffer witness_of(const AnyBuffer& input) const;
  std::byte* stage(const AnyBuffer& buffer);

  const Stream& stream_;
  ForeignWork work_;
  bool is_on_host_;
  bool is_staged_;
  bool goes_before_verdicts_;
  std::vector<std::byte*> outputs_;
  std::vector<std::unique_ptr<std::byte[]>> staged_;
};

u64 size_bytes_of(const AnyBuffer& buffer);

}  // namespace reprise::collective
