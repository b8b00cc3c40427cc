// REPRISE_RANDOM_KERNELS sets how many kernels each test takes, and REPRISE_FIRST_SEED the first one's seed. A long run
// is spread over the cores by scripts/random-kernels.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <iostream>

#include "backends/reference/interpreter.hpp"
#include "conformance/arithmetic/random/random_kernel.hpp"
#include "conformance/arithmetic/random/shrink.hpp"
#include "ir/fault_text.hpp"
#include "ir/kernel_state.hpp"
#include "ir/lower.hpp"
#include "ir/printer.hpp"
#include "ir/verifier.hpp"
#include "support/device_test.hpp"
#include "support/error_bounds.hpp"

namespace reprise::test {
namespace {

/// A fault's message, or else the arguments as the launch left them.
struct Outcome {
  std::string fault;
  std::vector<Bytes> arguments;
};

Outcome interpret(const RandomKernel& random, const ir::LoweringOptions& options) {
  const ir::Lowered lowered = ir::lower(random.kernel, options);
  Outcome outcome{"", random.arguments};
  std::vector<u64> words(ir::first_word(random.kernel, random.arguments.size()));
  for (std::size_t index = 0; index < random.arguments.size(); ++index) {
    const Parameter parameter = random.kernel.parameters[index];
    Bytes& bytes = outcome.arguments[index];
    const std::array buffer{reinterpret_cast<u64>(bytes.data()), u64{bytes.size() / parameter.type.size_bytes}};
    const auto given = parameter.kind == Parameter::Kind::scalar ? std::span<const std::byte>(bytes)
                                                                 : std::as_bytes(std::span<const u64>(buffer));
    std::memcpy(&words[ir::first_word(random.kernel, index)], given.data(), given.size());
  }
  u32 claim = 0;
  std::array<u64, ir::kReportWords> report{};
  words.insert(words.end(), {reinterpret_cast<u64>(&claim), 1, reinterpret_cast<u64>(report.data()), report.size(), 1});
  const detail::GridUnit unit = random.takes_groups ? detail::GridUnit::groups : detail::GridUnit::threads;
  reference::InterpretedProgram(lowered.kernel).run(0, {unit, random.counts}, words, false);
  if (report[ir::kReportSite] != 0) outcome.fault = ir::describe_fault(lowered, report);
  return outcome;
}

Outcome launch(const RandomKernel& random, const Stream& stream) {
  std::vector<Argument> arguments;
  for (std::size_t index = 0; index < random.arguments.size(); ++index) {
    const auto [kind, type] = random.kernel.parameters[index];
    const Bytes& bytes = random.arguments[index];
    arguments.push_back(kind == Parameter::Kind::scalar ? Argument(AnyScalar(type, bytes.data()))
                                                        : Argument(stream.upload(type, bytes)));
  }
  const auto [x, y, z] = random.counts;
  Outcome outcome{"", random.arguments};
  try {
    stream.launch(detail::make_kernel(random.kernel), random.takes_groups ? groups(x, y, z) : threads(x, y, z),
                  arguments);
    stream.sync();
    for (std::size_t index = 0; index < arguments.size(); ++index) {
      if (arguments[index].is_buffer()) stream.read_bytes(arguments[index].buffer(), outcome.arguments[index]);
    }
  } catch (const Error& error) {
    outcome.fault = error.what();
  }
  return outcome;
}

bool is_within_bound(const Result& result, u64 expected_bits, u64 received_bits, const Recipe& recipe) {
  const ScalarType type = result.type;
  const int digits = type == ScalarType::f16 ? 11 : type == ScalarType::bf16 ? 8 : type == ScalarType::f32 ? 24 : 53;
  const int least_exponent = type == ScalarType::f16 ? -14 : type == ScalarType::f64 ? -1022 : -126;
  // An infinity stands one step past the greatest number.
  const long double beyond = std::ldexp(1.0L, 2 - least_exponent);
  const auto number = [&](u64 bits) { return std::clamp<long double>(ir::float_value(bits, type), -beyond, beyond); };
  const long double expected = number(expected_bits);
  const long double received = number(received_bits);
  if (std::isnan(expected) || std::isnan(received)) return std::isnan(expected) && std::isnan(received);

  const long double scale =
      std::max({std::fabs(expected), std::fabs(received), result.inexact_op == ir::Op::lgamma ? 16.0L : 0.0L});
  if (recipe.avoids_subnormals && least_exponent == -126 && scale < 0x1p-125L) return true;
  const long double unit = std::ldexp(1.0L, std::max(std::ilogb(scale), least_exponent) + 1 - digits);
  // The reference is itself up to half a unit from the true value, unless both must be the nearest.
  const f64 bound = error_bound_ulps(result.inexact_op, type);
  return std::fabs(received - expected) <= (bound <= 0.5 ? 0 : bound + 0.5) * unit;
}

/// The first thing that is wrong with `received`, or nothing.
std::string difference(const RandomKernel& random, const Recipe& recipe, const Outcome& expected,
                       const Outcome& received) {
  if (!expected.fault.empty() || !received.fault.empty()) {
    if (!expected.fault.empty() && received.fault.find(expected.fault) != std::string::npos) return "";
    return fmt::format("expected the fault [{}], received [{}]", expected.fault, received.fault);
  }
  for (std::size_t word = 0; word < random.results.size() * random.invocations; ++word) {
    const Result& result = random.results[word / random.invocations];
    u64 wanted = 0;
    u64 got = 0;
    std::memcpy(&wanted, &expected.arguments[0][word * sizeof(u64)], sizeof(u64));
    std::memcpy(&got, &received.arguments[0][word * sizeof(u64)], sizeof(u64));
    if (wanted == got || (result.inexact_op != ir::Op::constant && is_within_bound(result, wanted, got, recipe)))
      continue;
    return fmt::format("expected %{} of invocation {} to be {:#x}, received {:#x}", result.value,
                       word % random.invocations, wanted, got);
  }
  for (std::size_t index = 1; index < random.arguments.size(); ++index) {
    const Bytes& wanted = expected.arguments[index];
    const auto [at, got] = std::ranges::mismatch(wanted, received.arguments[index]);
    if (at == wanted.end()) continue;
    return fmt::format("expected byte {} of p{} to be {:#x}, received {:#x}", at - wanted.begin(), index,
                       static_cast<u8>(*at), static_cast<u8>(*got));
  }
  return "";
}

u64 from_environment(const char* name, u64 fallback) {
  const char* text = std::getenv(name);
  return text == nullptr ? fallback : std::stoull(text);
}

/// Holds `run` against the unoptimised interpreter.
void expect_agreement(Recipe recipe, u64 default_count, detail::FunctionRef<Outcome(const RandomKernel&)> run) {
  constexpr u32 kMostFailures = 5;
  const auto disagreement = [&](const RandomKernel& random) -> std::string {
    try {
      ir::verify(random.kernel);
      return difference(random, recipe, interpret(random, {.optimise = false}), run(random));
    } catch (const Error& error) {
      return error.what();
    }
  };
  const auto describe = [&](RandomKernel random) {
    Recipe detailed = recipe;
    detailed.shows_each_value = true;
    if (RandomKernel closer = random_kernel(detailed); !disagreement(closer).empty()) random = std::move(closer);
    const std::string found = disagreement(random);
    RandomKernel smaller = random;
    smaller.kernel = shrink(random.kernel, [&](const ir::Kernel& kernel) {
      smaller.kernel = kernel;
      // The same value must be the first that is wrong, or the kernel would shrink to the hash of them all.
      return disagreement(smaller).starts_with(found.substr(0, found.find(" of ")));
    });
    return fmt::format("{}\nshrunk: {}\n{}", found, disagreement(smaller), ir::print(smaller.kernel));
  };
  const u64 first = from_environment("REPRISE_FIRST_SEED", 0);
  const u64 end = first + from_environment("REPRISE_RANDOM_KERNELS", default_count);
  const bool is_long_run = std::getenv("REPRISE_RANDOM_KERNELS") != nullptr;
  u32 failures = 0;
  for (recipe.seed = first; recipe.seed < end && failures < kMostFailures; ++recipe.seed) {
    const RandomKernel random = random_kernel(recipe);
    // A compiler that never returns then ends the process, as one that crashes does.
    if (is_long_run) alarm(static_cast<unsigned>(from_environment("REPRISE_RANDOM_PATIENCE", 120)));
    const std::string found = disagreement(random);
    alarm(0);
    // scripts/random-kernels reads these lines, even of a run that is cut short or crashes.
    if (is_long_run)
      std::cout << (found.empty() ? "agreed" : "differed") << " on seed " << recipe.seed << '\n' << std::flush;
    if (found.empty()) continue;
    ADD_FAILURE() << "seed " << recipe.seed << ": " << describe(random);
    ++failures;
  }
}

REPRISE_CONFORMANCE_SUITE(RandomKernels);

TEST_P(RandomKernels, GiveTheInterpretersAnswersAndFaults) {
  const DeviceInfo& info = device().info();
  // The reference back end is the interpreter, so there only the way to it is tested.
  expect_agreement({.avoids_subnormals = info.flushes_subnormals, .avoids_f64 = !info.has_f64},
                   info.name == "reference" ? 20 : 200,
                   [&](const RandomKernel& random) { return launch(random, stream()); });
}

TEST(RandomLowering, ShrinkingKeepsWhatFailsAndLittleElse) {
  const auto count = [](const ir::Kernel& kernel, auto counts) {
    u32 found = 0;
    ir::walk(kernel.body, [&](const ir::Instruction& at) { found += counts(at) ? 1 : 0; });
    return found;
  };
  const auto results = [&](const ir::Kernel& kernel) {
    return count(kernel, [](const ir::Instruction& at) { return at.op == ir::Op::store && at.target == 0; });
  };
  for (u64 seed = 0; seed < 10; ++seed) {
    const ir::Kernel whole = random_kernel({.seed = seed, .shows_each_value = true}).kernel;
    const ir::Kernel small = shrink(whole, [&](const ir::Kernel& kernel) { return results(kernel) > 0; });
    ir::verify(small);
    EXPECT_GT(results(whole), 1U);
    EXPECT_EQ(results(small), 1U) << "seed " << seed;
  }
}

TEST(RandomLowering, OptimisingChangesNoAnswerAndNoFault) {
  expect_agreement({}, 800, [](const RandomKernel& random) {
    // The copy of a loop is chosen by a test that the verifier cannot see to be harmless to a later barrier.
    if (!random.takes_groups) ir::verify(ir::lower(random.kernel, {}).kernel);
    return interpret(random, {.optimise = true});
  });
}

TEST(RandomLowering, OptimisingChangesNoFindingOfCheckedMode) {
  constexpr ir::Checks kChecks{.enabled = true, .finds_nan = true};
  u32 findings = 0;
  for (Recipe recipe; recipe.seed < 200; ++recipe.seed) {
    RandomKernel random = random_kernel(recipe);
    // With every operation checked, few kernels would get past their first lines.
    u64 position = recipe.seed;
    ir::walk(random.kernel.body, [&](ir::Instruction& instruction) { instruction.wraps = ++position % 23 != 0; });
    const Outcome plain = interpret(random, {.optimise = false, .checks = kChecks});
    EXPECT_EQ(difference(random, recipe, plain, interpret(random, {.checks = kChecks})), "") << "seed " << recipe.seed;
    findings += plain.fault.find(" in kernel ") != std::string::npos ? 1 : 0;
  }
  EXPECT_GT(findings, 20U);
  EXPECT_LT(findings, 180U);
}

}  // namespace
}  // namespace reprise::test
