#pragma once

#if defined(__x86_64__)
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

namespace reprise::host {

/// While it lives, this thread's floats round to nearest, keep subnormals and never trap. Afterwards the modes and the
/// exception flags are as they were.
class DefaultFloatModes {
 public:
#if defined(__x86_64__)
  // The x87's state is slow to save, and compiled kernels do not use it.
  DefaultFloatModes() : saved_(_mm_getcsr()) { _mm_setcsr(_MM_MASK_MASK); }
  ~DefaultFloatModes() { _mm_setcsr(saved_); }
#else
  DefaultFloatModes() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatModes() { std::fesetenv(&saved_); }
#endif
  DefaultFloatModes(const DefaultFloatModes&) = delete;
  DefaultFloatModes& operator=(const DefaultFloatModes&) = delete;

 private:
#if defined(__x86_64__)
  unsigned saved_;
#else
  std::fenv_t saved_{};
#endif
};

}  // namespace reprise::host
