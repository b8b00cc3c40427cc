#pragma once

// Reads what `recording.save(path)` wrote.

#include <reprise/device.hpp>
#include <reprise/recording.hpp>

#include <string>

#pragma GCC visibility push(default)

namespace reprise {

/// What `load_recording` takes.
struct LoadOptions {
  /// Honours `Bounds::off` in the file's kernels, which lets the file's author read and write all of this process's
  /// memory. Otherwise every index is checked.
  bool trusted = false;
};

/// `load_recording`, for a file whose parameters are known only at run time.
AnyRecording load_any_recording(const Device& device, const std::string& path, const LoadOptions& options = {});

/// Makes a saved recording again, on any device, with fixed buffers of its own that hold what the saved ones held.
/// Throws `bad_file` for a file that is missing, damaged or of a later version, `invalid_argument` if it takes other
/// parameters than `Params`, and what `record` would throw on this device.
template <class... Params>
Recording<Params...> load_recording(const Device& device, const std::string& path, const LoadOptions& options = {}) {
  return Recording<Params...>(load_any_recording(device, path, options));
}

}  // namespace reprise

#pragma GCC visibility pop
