#include "runtime/recording/optimising.hpp"

#include <cstdlib>
#include <string>
#include <utility>

#include "base/errors.hpp"

namespace reprise::detail {
namespace {

thread_local std::optional<Optimising> in_scope;

}  // namespace

Optimising chosen_optimising() {
  if (in_scope) return *in_scope;
  const char* variable = std::getenv("REPRISE_OPTIMIZE");
  const std::string setting = variable != nullptr ? variable : "";
  if (setting.empty() || setting == "1") return Optimising::when_hot;
  if (setting == "0") return Optimising::never;
  if (setting == "now") return Optimising::at_once;
  throw bad_argument("record", "REPRISE_OPTIMIZE", "0, 1 or now", "\"" + setting + "\"");
}

ScopedOptimising::ScopedOptimising(Optimising optimising) : outer_(std::exchange(in_scope, optimising)) {}

ScopedOptimising::~ScopedOptimising() { in_scope = outer_; }

}  // namespace reprise::detail
