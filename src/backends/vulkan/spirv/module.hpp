#pragma once

// A SPIR-V module under construction.

#include <reprise/types.hpp>

#include <array>
#include <map>
#include <spirv/unified1/spirv.hpp>
#include <string_view>
#include <vector>

namespace reprise::vulkan {

using Id = u32;
using Words = std::vector<u32>;

/// `before`, a string literal and `after`.
Words with_text(Words before, std::string_view text, const Words& after = {});

class Module {
 public:
  /// In the order that the format demands.
  enum Section : u8 {
    kCapabilities,
    kExtensions,
    kHeader,
    kStrings,
    kNames,
    kDecorations,
    kGlobals,
    kLocals,
    kCode,
    kSectionCount
  };

  Id new_id() { return next_id_++; }
  void add(Section section, spv::Op op, const Words& operands);
  /// Adds an instruction unless it is there already, and says whether it did.
  bool add_once(Section section, spv::Op op, const Words& operands);
  void require(spv::Capability capability, std::string_view extension = {});

  // Equal requests give the same id.
  Id type(spv::Op op, const Words& operands = {});
  Id constant(spv::Op op, Id type, const Words& operands = {});

  /// Adds an instruction with a result to the function's code.
  Id compute(spv::Op op, Id type, const Words& operands);

  [[nodiscard]] Words finish() const;

 private:
  std::array<Words, kSectionCount> sections_;
  std::map<Words, Id> known_;
  Id next_id_ = 1;
};

}  // namespace reprise::vulkan
