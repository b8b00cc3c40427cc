#pragma once

// The code of the op table's rows, traced into the current kernel.

#include "lang/any_val.hpp"
#include "tensor/op_table.hpp"

namespace reprise::lazy {

/// An elementwise op, computed in `type`. Its operands may have any types.
lang::AnyVal trace_map(OpCode code, ScalarType type, std::span<const lang::AnyVal> operands);

lang::AnyVal trace_fold(Fold fold, const lang::AnyVal& a, const lang::AnyVal& b);
/// In pairs, which rounds less than one after another, and leaves fewer steps waiting.
lang::AnyVal fold_all(Fold fold, lang::AnyVals values);
lang::AnyVal fold_subgroup(Fold fold, const lang::AnyVal& value);
/// What values of `type` are folded in.
ScalarType accumulator_for(ScalarType type);
/// What leaves any value of `type`, which is not bool, as it is.
lang::AnyVal identity_of(Fold fold, ScalarType type);

/// `global_id` or one of its kin, by the IR's name.
lang::AnyVal invocation_id(std::string_view which, ScalarType type, u32 axis = 0);

/// Wrapping for integers, which checked mode then does not report.
lang::AnyVal plus(const lang::AnyVal& a, const lang::AnyVal& b);
lang::AnyVal times(const lang::AnyVal& a, const lang::AnyVal& b);
/// The same bits as another type of their size.
lang::AnyVal reinterpreted(const lang::AnyVal& value, ScalarType type);

}  // namespace reprise::lazy
