#pragma once

#include "lang/any_val.hpp"

namespace reprise::lang {

/// Hints that an element of a buffer, which must exist, will soon be loaded. In the IR that is an eager load whose
/// value nothing uses, which a back end may make, drop, or turn into a fetch that does not wait for earlier launches.
inline void prefetch(const AnySpan& span, const AnyVal& index) { static_cast<void>(span.eager().load(index)); }

}  // namespace reprise::lang
