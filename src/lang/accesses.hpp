#pragma once

// Tracing of loads, stores and atomics, on variables and on elements of arrays.

#include "lang/tracer.hpp"

namespace reprise::lang {

/// The `type` at `offset_bytes` in a variable or an element, or zeros where none of its choices holds.
Parts load(Tracer& tracer, const Node& root, u32 offset_bytes, ElementType type);

Parts zeros(Tracer& tracer, ElementType type);
Parts select(Tracer& tracer, ir::ValueId condition, const Parts& if_true, Parts if_false);
/// The AND of two guards, of which the first may be no value.
ir::ValueId both(Tracer& tracer, ir::ValueId first, ir::ValueId second);

}  // namespace reprise::lang
