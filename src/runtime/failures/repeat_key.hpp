#pragma once

// A command that repeats a failed one clears its marks, whatever its scalars. A caller that knows its scalars to choose
// the elements that are stored says so with a key: only a command with the same key is then a repeat.

#include "runtime/failures/marks.hpp"

namespace reprise::detail {

/// Of the launches and replays that this thread calls now. Zero outside any `ScopedRepeatKey`.
Signature repeat_key();

class ScopedRepeatKey {
 public:
  explicit ScopedRepeatKey(Signature key);
  ScopedRepeatKey(const ScopedRepeatKey&) = delete;
  ScopedRepeatKey& operator=(const ScopedRepeatKey&) = delete;
  ~ScopedRepeatKey();

 private:
  Signature outer_;
};

}  // namespace reprise::detail
