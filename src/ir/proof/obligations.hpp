#pragma once

// What must hold for a kernel to stay within its arrays, with everything else about it left out.

#include <array>
#include <optional>
#include <vector>

#include "ir/evaluate.hpp"
#include "ir/kernel.hpp"

namespace reprise::ir {

/// An index into `Obligations::terms`. Equal expressions are one term.
using TermId = u32;

/// An integer or a bool. It is a source, arithmetic on earlier terms, a `for_`'s counter, or else unknown.
struct Term {
  static constexpr Op kUnknown = Op::load;

  Op op = kUnknown;
  ScalarType type = ScalarType::u32;
  /// Those that it lacks are term 0, the constant false.
  std::array<TermId, 3> operands{};
  /// A constant's bits, an id's axis, or the place in bytes of what it reads among the launch's words.
  u64 immediate = 0;

  friend auto operator<=>(const Term&, const Term&) = default;
};

struct Obligation {
  enum class Kind : u8 {
    /// `subject` is true.
    holds,
    /// `inner` must be met where `subject` is true.
    supposing,
    /// `inner` must be met for each value of the counter `subject`.
    counting,
    /// The rest of its list need only be met where `subject` is true.
    given,
  };
  Kind kind;
  TermId subject;
  std::vector<Obligation> inner = {};
};

struct Obligations {
  std::vector<Term> terms;
  std::vector<Obligation> list;
};

/// For a kernel that is verified and not lowered: exactly what its bounds checks would test. Nothing if it has tiles.
std::optional<Obligations> obligations_of(const Kernel& kernel);

}  // namespace reprise::ir
