#pragma once

// A recording's commands with each buffer resolved to a region, which is what planning works on.

#include <set>
#include <unordered_map>

#include "runtime/memory/storage.hpp"
#include "runtime/recording/command.hpp"
#include "runtime/recording/tape.hpp"

namespace reprise::detail {

/// A whole buffer that a recording knows.
struct Root {
  enum class Kind : u8 { parameter, fixed, temporary };
  Kind kind = Kind::parameter;
  u32 index = 0;

  friend auto operator<=>(const Root&, const Root&) = default;
};

/// Whether some replay could give the two the same bytes.
constexpr bool may_alias(Root first, Root second) {
  return first == second || (first.kind != Root::Kind::temporary && second.kind != Root::Kind::temporary);
}

struct Region {
  Root root;
  Node offset_bytes;
  Node size_bytes;

  friend auto operator<=>(const Region&, const Region&) = default;
};

struct RegionUse {
  Region region;
  AccessMode mode = AccessMode::read;
  /// As in `Access`.
  Node covered_bytes = {};
  /// Zero in a replay in which the command does not run.
  Node is_active = {};
  /// For a write: its kernel, so that one launch of a replay does not pass for a repeat of another.
  Signature writer = 0;

  friend auto operator<=>(const RegionUse&, const RegionUse&) = default;
};

struct RegionSeparation {
  Separation rule;
  Region first;
  Region second;

  friend auto operator<=>(const RegionSeparation&, const RegionSeparation&) = default;
};

/// A read of a temporary that is written only in some replays.
struct UncertainRead {
  /// Each is zero or not.
  Node reads;
  Node is_written;

  friend auto operator<=>(const UncertainRead&, const UncertainRead&) = default;
};

struct Step {
  /// One of these two is set.
  const LaunchCommand* launch = nullptr;
  const LoopCommand* loop = nullptr;
  /// In the order that they happen. A loop's include its body's.
  std::vector<RegionUse> uses = {};
  std::vector<Step> body = {};
};

class Steps {
 public:
  struct Temporary {
    Node size_bytes;
    /// The loop in whose body it was allocated, so that it need not outlast a turn.
    const LoopCommand* loop = nullptr;
  };

  /// `commands` outlive this. Throws `not_computed` if one reads a temporary that none has written.
  Steps(std::span<const Command> commands, Tape& tape);

  /// For a buffer that one of the commands names.
  Region region_of(const AnyBuffer& buffer);

  std::vector<Step> list;
  std::vector<std::shared_ptr<Storage>> fixed;
  std::vector<Temporary> temporaries;
  std::vector<RegionSeparation> separations;
  /// With the command that reads.
  std::map<UncertainRead, std::string> uncertain_reads;

 private:
  struct Context {
    const LoopCommand* loop;
    Node is_active;
    /// Whether the commands run whenever `is_active`.
    bool is_certain;
  };

  void resolve(std::span<const Command> commands, const Context& context, std::vector<Step>& steps);
  Step resolve_launch(const LaunchCommand& launch, const Context& context);
  Step resolve_loop(const LoopCommand& loop, const Context& context, const Context& inside);
  void separate_swapped(const LoopCommand& loop, const Step& step);
  RegionUse use(const std::string& command, const AnyBuffer& buffer, AccessMode mode, Node covered, Node is_active);

  void check_written(const std::string& command, const RegionUse& read);

  Tape& tape_;
  std::unordered_map<const Storage*, Root> roots_;
  // For each temporary, the regions written so far and whether their commands run.
  std::vector<std::set<std::pair<Region, Node>>> writes_;
};

}  // namespace reprise::detail
