#pragma once

// What lies behind an `AnyScalar` that does not fit its handle: an expression of a recording's parameters, or the
// bytes of a large value.

#include <reprise/detail/function_ref.hpp>
#include <reprise/scalar.hpp>

#include <atomic>
#include <memory>
#include <string_view>
#include <vector>

#include "base/handles.hpp"
#include "runtime/scalar_arithmetic.hpp"

namespace reprise::detail {

/// The identity of one recording while it is made. Its parameters and temporaries mean nothing outside it.
struct Scope {
  std::atomic<bool> is_open{true};
};

/// Throws `invalid_state` unless `owner` is null, or is `here` and still open.
inline void require_scope(std::string_view call, const Scope* owner, const Scope* here) {
  if (owner == nullptr || (owner == here && owner->is_open)) return;
  throw Error(ErrorCode::invalid_state,
              std::string(call) + ": a recording's parameter or temporary was used outside that recording");
}

struct ScalarBody {
  enum class Kind : u8 {
    bytes,      ///< A known value of more than 8 bytes, in `words`.
    parameter,  ///< The value of a scalar parameter, or the size of a buffer parameter.
    binary,
    convert,
    require,  ///< The first operand, if it meets `requirement` against the second.
  };
  Kind kind = Kind::bytes;
  ScalarOp op = ScalarOp::add;
  u32 parameter = 0;
  u32 depth = 0;
  std::vector<AnyScalar> operands = {};
  std::vector<u64> words = {};
  Requirement requirement = {};
  std::shared_ptr<const Scope> scope = {};
};

inline const ScalarBody* body_of(const AnyScalar& scalar) { return Handles::body(scalar).get(); }

inline const Scope* scope_of(const AnyScalar& scalar) {
  return body_of(scalar) == nullptr ? nullptr : body_of(scalar)->scope.get();
}

/// The bits of a known scalar of at most 8 bytes.
inline u64 bits_of(const AnyScalar& scalar) { return Handles::bits(scalar); }

/// Appends a known scalar's bytes, padded to whole words.
template <class Allocator>
void append_words(const AnyScalar& scalar, std::vector<u64, Allocator>& words) {
  if (const ScalarBody* body = body_of(scalar)) {
    words.insert(words.end(), body->words.begin(), body->words.end());
  } else {
    words.push_back(bits_of(scalar));
  }
}

AnyScalar parameter_scalar(std::shared_ptr<const Scope> scope, u32 parameter, ElementType type);

/// `scalar.to(type)`, whose error names the call and the argument.
AnyScalar convert_argument(std::string_view call, FunctionRef<std::string()> argument, const AnyScalar& scalar,
                           ElementType type);
Scalar<u64> count_argument(std::string_view call, const char* argument, const AnyScalar& count);

/// `value`, checked now if it and `limit` are known, and otherwise at replay. `words` is called only where needed.
Scalar<u64> require(const Scalar<u64>& value, Requirement::Relation relation, const Scalar<u64>& limit,
                    FunctionRef<Requirement()> words);

}  // namespace reprise::detail
