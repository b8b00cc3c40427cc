#include "backends/vulkan/spirv/module.hpp"

#include <cstring>

namespace reprise::vulkan {
namespace {

/// The version that Vulkan 1.2 takes.
constexpr u32 kVersion = 0x10500;

Words joined(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

Words with_text(Words before, std::string_view text, const Words& after) {
  Words literal(text.size() / 4 + 1);
  std::memcpy(literal.data(), text.data(), text.size());
  return joined(joined(std::move(before), literal), after);
}

void Module::add(Section section, spv::Op op, const Words& operands) {
  Words& words = sections_[section];
  words.push_back(static_cast<u32>(operands.size() + 1) << spv::WordCountShift | op);
  words.insert(words.end(), operands.begin(), operands.end());
}

bool Module::add_once(Section section, spv::Op op, const Words& operands) {
  const bool is_new = known_.try_emplace(joined({op}, operands)).second;
  if (is_new) add(section, op, operands);
  return is_new;
}

void Module::require(spv::Capability capability, std::string_view extension) {
  if (add_once(kCapabilities, spv::OpCapability, {capability}) && !extension.empty()) {
    add_once(kExtensions, spv::OpExtension, with_text({}, extension));
  }
}

Id Module::type(spv::Op op, const Words& operands) {
  const auto [entry, is_new] = known_.try_emplace(joined({op}, operands), next_id_);
  if (is_new) add(kGlobals, op, joined({new_id()}, operands));
  return entry->second;
}

Id Module::constant(spv::Op op, Id type, const Words& operands) {
  const auto [entry, is_new] = known_.try_emplace(joined({op, type}, operands), next_id_);
  if (is_new) add(kGlobals, op, joined({type, new_id()}, operands));
  return entry->second;
}

Id Module::compute(spv::Op op, Id type, const Words& operands) {
  const Id result = new_id();
  add(kCode, op, joined({type, result}, operands));
  return result;
}

Words Module::finish() const {
  Words words{spv::MagicNumber, kVersion, 0, next_id_, 0};
  for (const Words& section : sections_) words = joined(std::move(words), section);
  return words;
}

}  // namespace reprise::vulkan
