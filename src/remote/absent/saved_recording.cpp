#include <reprise/error.hpp>
#include <reprise/load_recording.hpp>

namespace reprise {

void AnyRecording::save(const std::string&) const {
  throw Error(ErrorCode::unsupported, "save: this build has REPRISE_REMOTE off");
}

AnyRecording load_any_recording(const Device&, const std::string&, const LoadOptions&) {
  throw Error(ErrorCode::unsupported, "load_recording: this build has REPRISE_REMOTE off");
}

}  // namespace reprise
