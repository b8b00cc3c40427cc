#include "runtime/failures/repeat_key.hpp"

#include <utility>

namespace reprise::detail {
namespace {

thread_local Signature in_scope = 0;

}  // namespace

Signature repeat_key() { return in_scope; }

ScopedRepeatKey::ScopedRepeatKey(Signature key) : outer_(std::exchange(in_scope, key)) {}

ScopedRepeatKey::~ScopedRepeatKey() { in_scope = outer_; }

}  // namespace reprise::detail
