#pragma once

// The readers of untrusted bytes, as libFuzzer and the mutation test drive them. Each may refuse its input with
// an `Error`. Any other exception, any crash and any access out of range is a finding.

#include <reprise/reprise.hpp>

#include <span>
#include <string>
#include <vector>

namespace reprise::fuzz {

using Input = std::vector<std::byte>;
using Bytes = std::span<const std::byte>;

struct Target {
  std::string_view name;
  /// Whether the input was accepted.
  bool (*run)(Bytes input);
  /// Inputs that are.
  std::vector<Input> (*seeds)();
};

/// What a client sends its worker, as a stream of frames.
extern const Target kMessages;
/// Edits to a kernel's IR, and then the encoded kernel that they apply to.
extern const Target kKernels;
/// A saved recording, whose checksums are put right first.
extern const Target kFiles;
/// The choices that make a kernel and a launch of it, which must pass its bounds checks if it is proved to.
extern const Target kProofs;
/// One for each reader of graphs.
std::span<const Target> graph_targets();

/// The only back end of these programs. It is the interpreter, with lowering as for a GPU, and it cuts long work short.
inline constexpr const char* kDeviceName = "fuelled";

std::vector<AnyKernel> sample_kernels();
/// Each takes a `Buffer<u32>` and a `Scalar<u32>`.
std::vector<AnyRecording> sample_recordings(const Device& device);

/// Small buffers of numbers, and small scalars.
std::vector<Argument> arguments_for(const Stream& stream, std::span<const Parameter> parameters);

[[noreturn]] void report_finding(std::string_view what);

}  // namespace reprise::fuzz
