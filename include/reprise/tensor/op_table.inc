// The table of tensor ops. An op's function, its checks, its shape rule and its kernel code all follow from its row.
//
//   UNARY, BINARY, TERNARY(name, types, cost, code, description)   a public function of broadcast operands a, b, c
//   REDUCTION(name, types, combine, description)                   a public function of a tensor and its axes
//   STEP(name, types, cost, code, description)                     an elementwise step of another function
//   OTHER(name, kind)                                              an op that the planner knows by its kind
//
// `types` is a `TypeRule`, `cost` a rough count of instructions, and `code` an expression in the kernel language.
// Define the macros for the rows that you want, or REPRISE_OP for all the rest; this file undefines them.

#ifndef REPRISE_OP
#define REPRISE_OP(...)
#endif
#ifndef REPRISE_UNARY
#define REPRISE_UNARY REPRISE_OP
#endif
#ifndef REPRISE_BINARY
#define REPRISE_BINARY REPRISE_OP
#endif
#ifndef REPRISE_TERNARY
#define REPRISE_TERNARY REPRISE_OP
#endif
#ifndef REPRISE_REDUCTION
#define REPRISE_REDUCTION REPRISE_OP
#endif
#ifndef REPRISE_STEP
#define REPRISE_STEP REPRISE_OP
#endif
#ifndef REPRISE_OTHER
#define REPRISE_OTHER REPRISE_OP
#endif

REPRISE_BINARY(add, numbers, 1, plus(a, b), "a + b. Integers wrap.")
REPRISE_BINARY(subtract, numbers, 1, minus(a, b), "a - b.")
REPRISE_BINARY(multiply, numbers, 1, times(a, b), "a * b.")
REPRISE_BINARY(divide, floats, 8, a / b, "a / b, as floats.")
REPRISE_BINARY(floor_divide, numbers, 24, floored_quotient(a, b), "The quotient rounded down. Integers by 0 give 0.")
REPRISE_BINARY(remainder, numbers, 24, floored_remainder(a, b), "The remainder with the sign of b.")
REPRISE_BINARY(fmod, numbers, 24, truncated_remainder(a, b), "The remainder with the sign of a.")
REPRISE_BINARY(pow, numbers, 48, power(a, b), "a to the power b. For integers the fraction is dropped.")
REPRISE_BINARY(minimum, any, 1, lesser(a, b), "The lesser, or NaN if either is.")
REPRISE_BINARY(maximum, any, 1, larger(a, b), "The greater, or NaN if either is.")
REPRISE_BINARY(atan2, floats, 32, call("atan2", a, b), "The angle of the point (b, a).")
REPRISE_BINARY(hypot, floats, 24, call("hypot", a, b), "The length of (a, b).")
REPRISE_BINARY(copysign, floats, 1, call("copysign", a, b), "a with the sign of b.")
REPRISE_TERNARY(clip, numbers, 2, lesser(larger(a, b), c), "a, limited to the range from b to c.")
REPRISE_TERNARY(where, choice, 1, select(a, b, c), "b where a is not zero, and c elsewhere.")

REPRISE_BINARY(equal, comparison, 1, a == b, "a == b.")
REPRISE_BINARY(not_equal, comparison, 1, a != b, "a != b.")
REPRISE_BINARY(less, comparison, 1, ordered(a) < ordered(b), "a < b.")
REPRISE_BINARY(less_equal, comparison, 1, ordered(a) <= ordered(b), "a <= b.")
REPRISE_BINARY(greater, comparison, 1, ordered(a) > ordered(b), "a > b.")
REPRISE_BINARY(greater_equal, comparison, 1, ordered(a) >= ordered(b), "a >= b.")
REPRISE_UNARY(isnan, float_test, 2, call("isnan", a), "Whether a is NaN.")
REPRISE_UNARY(isinf, float_test, 2, call("isinf", a), "Whether a is an infinity.")
REPRISE_UNARY(isfinite, float_test, 2, call("isfinite", a), "Whether a is neither NaN nor an infinity.")

REPRISE_BINARY(logical_and, logic, 1, a & b, "Whether neither is zero.")
REPRISE_BINARY(logical_or, logic, 1, a | b, "Whether either is not zero.")
REPRISE_BINARY(logical_xor, logic, 1, a ^ b, "Whether exactly one is not zero.")
REPRISE_UNARY(logical_not, logic, 1, !a, "Whether a is zero.")
REPRISE_BINARY(bitwise_and, bits, 1, a & b, "a & b.")
REPRISE_BINARY(bitwise_or, bits, 1, a | b, "a | b.")
REPRISE_BINARY(bitwise_xor, bits, 1, a ^ b, "a ^ b.")
REPRISE_UNARY(bitwise_not, bits, 1, !a, "~a.")
REPRISE_BINARY(left_shift, integers, 1, call("wrapping_shift_left", a, b), "a << b, with b modulo the width.")
REPRISE_BINARY(right_shift, integers, 1, a >> b, "a >> b, with b modulo the width.")

REPRISE_UNARY(negative, numbers, 1, negated(a), "-a.")
REPRISE_UNARY(abs, numbers, 1, magnitude(a), "The absolute value.")
REPRISE_UNARY(sign, numbers, 3, sign_of(a), "-1, 0 or 1, or NaN.")
REPRISE_UNARY(square, numbers, 1, times(a, a), "a * a.")
REPRISE_UNARY(reciprocal, floats, 8, 1 / a, "1 / a.")
REPRISE_UNARY(floor, numbers, 1, rounded("floor", a), "a, rounded down.")
REPRISE_UNARY(ceil, numbers, 1, rounded("ceil", a), "a, rounded up.")
REPRISE_UNARY(trunc, numbers, 1, rounded("trunc", a), "a, rounded towards zero.")
REPRISE_UNARY(round, numbers, 1, rounded("rint", a), "The nearest integer, with ties to even.")
REPRISE_UNARY(sqrt, floats, 8, call("sqrt", a), "The square root.")
REPRISE_UNARY(rsqrt, floats, 8, call("rsqrt", a), "1 / sqrt(a).")
REPRISE_UNARY(cbrt, floats, 16, call("cbrt", a), "The cube root.")
REPRISE_UNARY(exp, floats, 8, call("exp", a), "e to the power a.")
REPRISE_UNARY(exp2, floats, 8, call("exp2", a), "2 to the power a.")
REPRISE_UNARY(expm1, floats, 16, call("expm1", a), "exp(a) - 1.")
REPRISE_UNARY(log, floats, 16, call("log", a), "The natural logarithm.")
REPRISE_UNARY(log2, floats, 16, call("log2", a), "The logarithm to base 2.")
REPRISE_UNARY(log10, floats, 16, call("log10", a), "The logarithm to base 10.")
REPRISE_UNARY(log1p, floats, 16, call("log1p", a), "log(1 + a).")
REPRISE_UNARY(sin, floats, 24, call("sin", a), "The sine.")
REPRISE_UNARY(cos, floats, 24, call("cos", a), "The cosine.")
REPRISE_UNARY(tan, floats, 24, call("tan", a), "The tangent.")
REPRISE_UNARY(asin, floats, 24, call("asin", a), "The inverse sine.")
REPRISE_UNARY(acos, floats, 24, call("acos", a), "The inverse cosine.")
REPRISE_UNARY(atan, floats, 24, call("atan", a), "The inverse tangent.")
REPRISE_UNARY(sinh, floats, 24, call("sinh", a), "The hyperbolic sine.")
REPRISE_UNARY(cosh, floats, 24, call("cosh", a), "The hyperbolic cosine.")
REPRISE_UNARY(tanh, floats, 16, call("tanh", a), "The hyperbolic tangent.")
REPRISE_UNARY(asinh, floats, 32, call("asinh", a), "The inverse hyperbolic sine.")
REPRISE_UNARY(acosh, floats, 32, call("acosh", a), "The inverse hyperbolic cosine.")
REPRISE_UNARY(atanh, floats, 32, call("atanh", a), "The inverse hyperbolic tangent.")
REPRISE_UNARY(erf, floats, 24, call("erf", a), "The error function.")
REPRISE_UNARY(erfc, floats, 48, call("erfc", a), "1 - erf(a).")
REPRISE_UNARY(lgamma, floats, 96, call("lgamma", a), "The logarithm of the gamma function's magnitude.")
REPRISE_UNARY(tgamma, floats, 96, call("tgamma", a), "The gamma function.")

REPRISE_UNARY(relu, numbers, 1, max(a, 0), "maximum(a, 0).")
REPRISE_UNARY(sigmoid, floats, 16, 1 / (1 + call("exp", negated(a))), "1 / (1 + exp(-a)).")
REPRISE_UNARY(silu, floats, 16, a / (1 + call("exp", negated(a))), "a * sigmoid(a).")
REPRISE_UNARY(gelu, floats, 28, 0.5 * a * (1 + call("erf", a * 0.70710678118654752)), "a times the normal CDF at a.")

REPRISE_REDUCTION(sum, sums, add, "The sum, or 0. 16-bit floats accumulate in f32.")
REPRISE_REDUCTION(prod, sums, multiply, "The product, or 1.")
REPRISE_REDUCTION(min, any, min, "The least element, or NaN if any is. The axes must hold one.")
REPRISE_REDUCTION(max, any, max, "The greatest element, or NaN if any is. The axes must hold one.")
REPRISE_REDUCTION(all, logic, min, "Whether no element is zero.")
REPRISE_REDUCTION(any, logic, max, "Whether some element is not zero.")

REPRISE_STEP(copy, any, 0, a, "a.")
REPRISE_STEP(ramp, any, 2, plus(a, times(b, c)), "Element c of the range from a by steps of b.")
REPRISE_STEP(uniform, as_given, 64, random_uniform(a, b, type), "Number b of the uniform sequence with seed a.")
REPRISE_STEP(normal, as_given, 128, random_normal(a, b, type), "Number b of the normal sequence with seed a.")
REPRISE_STEP(rotate, any, 4, a * c + select(e == 0, negated(b), b) * d, "Side e of a pair, turned; b is the other.")
REPRISE_STEP(inverse_deviation, any, 16, call("rsqrt", a / b + c), "For b squares whose sum is a, with the epsilon c.")
REPRISE_STEP(scale, any, 2, a * b * c, "a, normalised by b and weighted by c.")
REPRISE_STEP(greatest_first, as_given, 6, rank_then_position(a, b, true), "What argmax takes the greatest of.")
REPRISE_STEP(least_first, as_given, 6, rank_then_position(a, b, false), "What argmin takes the greatest of.")

REPRISE_OTHER(empty, allocation)
REPRISE_OTHER(gather, gather)
REPRISE_OTHER(assign, assignment)
REPRISE_OTHER(scatter, scatter)
REPRISE_OTHER(matmul, product)
REPRISE_OTHER(attention, attention)
REPRISE_OTHER(cumsum, scan)
REPRISE_OTHER(sort, sort)
REPRISE_OTHER(custom, custom)

#undef REPRISE_OP
#undef REPRISE_UNARY
#undef REPRISE_BINARY
#undef REPRISE_TERNARY
#undef REPRISE_REDUCTION
#undef REPRISE_STEP
#undef REPRISE_OTHER
