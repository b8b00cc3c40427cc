#!/usr/bin/env python3
"""Derives the numbers that the math functions in src/ir/math use. Needs mpmath.

scripts/fit_math.py | clang-format --assume-filename=a.hpp > src/ir/math/coefficients.hpp
"""

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from mpmath import mp  # type: ignore[import-untyped]

Real = Any
Function = Callable[[Real], Real]

F32_DIGITS = 24
F64_DIGITS = 53
SAMPLES = 96
MAX_TERMS = 32


@dataclass(frozen=True)
class Fit:
    """A polynomial in x - origin. `weight` turns its error into the caller's relative error."""

    name: str
    formula: str
    target: Function
    weight: Function
    low: float
    high: float
    origin: float = 0
    f32_high: float | None = None
    share_of_digits: float = 1


def odd_series(function: Function, *known_terms: Real) -> Function:
    """What is left of function(x) / x after its first terms, as a function of z = x * x."""

    def rest(z: Real) -> Real:
        value = function(mp.sqrt(z)) / mp.sqrt(z)
        for term in known_terms:
            value = (value - term) / z
        return value

    return rest


def log_of_ratio(s: Real) -> Real:
    return 2 * mp.atanh(s)


def erfc_factor(w: Real) -> Real:
    x = 3 * w / (1 - w)
    return ((1 + 2 * x) * mp.erfc(x) * mp.exp(x * x) - 1) / w


def stirling_rest(u: Real) -> Real:
    return mp.loggamma(1 / u) - (1 / u - 0.5) * mp.log(1 / u) + 1 / u - mp.log(2 * mp.pi) / 2


def fits() -> list[Fit]:
    return [
        Fit("Exp", "exp(x) = 1 + x + x^2 P(x)", lambda x: (mp.expm1(x) - x) / x**2, abs, -0.3475, 0.3475),
        Fit("Log", "2 atanh(s) = 2 s + s^3 P(s^2)", odd_series(log_of_ratio, 2), lambda z: z / 2, 0, 0.0295),
        Fit(
            "PreciseLog",
            "2 atanh(s) = 2 s + 2/3 s^3 + s^5 P(s^2), with 11 more bits",
            odd_series(log_of_ratio, 2, mp.mpf(2) / 3),
            lambda z: 1024 * z * z,
            0,
            0.0295,
        ),
        Fit("Sin", "sin(x) = x + x^3 P(x^2)", odd_series(mp.sin, 1), lambda z: z, 0, 0.62),
        Fit(
            "Cos",
            "cos(x) = 1 - x^2 / 2 + x^4 P(x^2)",
            odd_series(lambda x: x * mp.cos(x), 1, -0.5),
            lambda z: 1.5 * z * z,
            0,
            0.62,
        ),
        Fit("Asin", "asin(x) = x + x^3 P(x^2)", odd_series(mp.asin, 1), lambda z: 2 * z, 0, 0.25),
        Fit("Atan", "atan(x) = x + x^3 P(x^2)", odd_series(mp.atan, 1), lambda z: z, 0, 1),
        Fit("Tanh", "tanh(x) = x + x^3 P(x^2)", odd_series(mp.tanh, 1), lambda z: z, 0, 0.4),
        Fit("Cbrt", "cbrt(x) = P(x - 1.5), to half the digits", mp.cbrt, lambda _: 1, 1, 2, 1.5, share_of_digits=0.5),
        Fit("Erf", "erf(x) = x + x P(x^2)", lambda z: odd_series(mp.erf)(z) - 1, lambda _: 1, 0, 1),
        Fit("ErfTail", "erfc(x) = exp(P(x - 1))", lambda x: mp.log(mp.erfc(x)), mp.erfc, 1, 6, 1, f32_high=4),
        Fit(
            "Erfc",
            "(1 + 2 x) exp(x^2) erfc(x) = 1 + w P(w - 0.5), where w = x / (x + 3)",
            erfc_factor,
            lambda w: w,
            0,
            0.91,
            0.5,
            f32_high=0.79,
        ),
        Fit("Lgamma", "lgamma(2 + x) = x P(x)", lambda x: mp.loggamma(2 + x) / x, lambda _: 4, -0.75, 0.25),
        Fit(
            "Stirling",
            "lgamma(1 / u) = Stirling's formula + u P(u^2)",
            odd_series(stirling_rest),
            mp.sqrt,
            0,
            1 / 64,
        ),
        Fit(
            "SinPi",
            "sin(pi x) / pi = x + x^3 P(x^2)",
            odd_series(lambda x: mp.sinpi(x) / mp.pi, 1),
            lambda z: 2 * z,
            0,
            0.25,
        ),
    ]


def solve(fit: Fit, digits: int) -> list[Real]:
    """The shortest polynomial within a quarter of a unit in the last place, by least squares at Chebyshev nodes."""
    high = fit.f32_high if digits == F32_DIGITS and fit.f32_high else fit.high
    nodes = [fit.low + (high - fit.low) * (1 + mp.cospi(mp.mpf(i + 0.5) / SAMPLES)) / 2 for i in range(SAMPLES)]
    points = [(x - fit.origin, fit.target(x), fit.weight(x)) for x in nodes]
    moments = [mp.fsum(w * w * x**power for x, _, w in points) for power in range(2 * MAX_TERMS)]
    projections = [mp.fsum(w * w * y * x**power for x, y, w in points) for power in range(MAX_TERMS)]
    for count in range(1, MAX_TERMS):
        normal = mp.matrix([moments[row : row + count] for row in range(count)])
        terms = list(mp.lu_solve(normal, projections[:count]))
        error = max(abs(w * (mp.fsum(term * x**i for i, term in enumerate(terms)) - y)) for x, y, w in points)
        if error < 2 ** -(digits * fit.share_of_digits + 2):
            return terms
    raise ArithmeticError(f"{fit.name} needs more than {MAX_TERMS} terms")


def split(value: Real, fraction_bits: Sequence[int]) -> list[Real]:
    """Parts that end at these bits after the binary point, and then the rest."""
    parts: list[Real] = []
    for bits in fraction_bits:
        parts.append(mp.ldexp(mp.nint(mp.ldexp(value - mp.fsum(parts), bits)), -bits))
    return [*parts, value - mp.fsum(parts)]


def print_table(name: str, comment: str, for_f32: Sequence[Real], for_f64: Sequence[Real]) -> None:
    singles = ", ".join(f"{struct.unpack('f', struct.pack('f', float(value)))[0]:.9g}" for value in for_f32)
    doubles = ", ".join(repr(float(value)) for value in for_f64)
    print(f"/// {comment}\ninline constexpr Table k{name}{{{{{singles}}}, {{{doubles}}}}};")


def main() -> None:
    mp.prec = 1400
    two_over_pi = int(mp.floor(mp.ldexp(2 / mp.pi, 1280)))
    mp.prec = 500
    print("#pragma once\n\n// Written by scripts/fit_math.py.\n\n#include <array>\n")
    print('#include "ir/math/float_parts.hpp"\n\nnamespace reprise::ir::math {\n')
    for fit in fits():
        comment = f"{fit.formula}; fitted on [{fit.low}, {fit.high}]."
        print_table(fit.name, comment, solve(fit, F32_DIGITS), solve(fit, F64_DIGITS))

    print("\n// Sums, whose leading parts are so short that a reduction's multiples of them are exact.\n")
    print_table("Ln2Parts", "log(2)", split(mp.ln2, [15]), split(mp.ln2, [41]))
    print_table("HalfPiParts", "pi / 2", split(mp.pi / 2, [11, 23, 36]), split(mp.pi / 2, [26, 53, 84]))

    print("\n// Pairs.\n")
    for name, comment, value in [
        ("HalfPi", "pi / 2", mp.pi / 2),
        ("TwoThirds", "2 / 3", mp.mpf(2) / 3),
        ("Log10OfE", "1 / log(10)", 1 / mp.ln10),
        ("StirlingOffset", "log(2 pi) / 2 - 1 / 2", (mp.log(2 * mp.pi) - 1) / 2),
    ]:
        exponent = mp.frexp(value)[1]
        print_table(name, comment, split(value, [F32_DIGITS - exponent]), split(value, [F64_DIGITS - exponent]))

    words = ", ".join(f"0x{(two_over_pi >> shift) % 2**64:016x}" for shift in range(1280, -1, -64))
    print("\n/// The bits of 2 / pi, from 64 places before the binary point.")
    print(f"inline constexpr std::array<u64, 21> kTwoOverPi{{{words}}};")
    print("\n}  // namespace reprise::ir::math")


if __name__ == "__main__":
    main()
