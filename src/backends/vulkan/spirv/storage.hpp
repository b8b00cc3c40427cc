#pragma once

// A kernel's variables, arrays, buffers and inputs in SPIR-V.

#include <span>

#include "backends/vulkan/spirv/values.hpp"

namespace reprise::vulkan {

/// What the driver is told about a buffer.
enum class Sharing : u8 {
  plain,
  unchanging,  ///< Nothing writes it while the kernel runs.
  coherent,    ///< Invocations may pass values through it, by barriers or fences.
};

class Storage {
 public:
  /// `sharing` has an entry for each memory.
  Storage(Values& values, std::span<const Sharing> sharing, u32 push_bytes);

  Id variable(u32 index);
  Id pushed(const ir::Instruction& argument);
  /// A 32-bit input, or one axis of a vector of three.
  Id built_in(spv::BuiltIn name, u32 lanes = 1, u32 axis = 0);
  /// Writes a load, store or atomic without its guard. A wide load gives a vector, and a store gives nothing.
  Id access(const ir::Instruction& instruction);

  /// Word `index` of a shared array.
  Id word_pointer(u32 memory, Id index);

  /// Cooperative matrices need Vulkan's own memory model. In it, accesses and barriers say what `Coherent` says in the
  /// older one.
  [[nodiscard]] bool has_vulkan_model() const { return has_vulkan_model_; }
  [[nodiscard]] Id device_scope() { return values_.word(has_vulkan_model_ ? spv::ScopeQueueFamily : spv::ScopeDevice); }

  /// The globals that were used, for the entry point.
  [[nodiscard]] const Words& interface() const { return interface_; }

 private:
  Id declare(spv::StorageClass storage, Id type, const Words& initial = {});
  Id pointer_type(spv::StorageClass storage, Id type) { return module_.type(spv::OpTypePointer, {storage, type}); }
  Id stored_type(const ir::Instruction& access);
  Id buffer_pointer(const ir::Instruction& access, Id type);
  Id array_pointer(u32 target, Id type, Id index);
  Id atomic(const ir::Instruction& access, Id pointer);
  [[nodiscard]] ir::Space space_of(const ir::Instruction& access) const {
    return values_.kernel().memories[access.target].space;
  }

  Values& values_;
  Module& module_;
  std::span<const Sharing> sharing_;
  bool has_vulkan_model_;
  Words interface_;
  Id push_constants_ = 0;
  std::map<u32, Id> variables_;
  std::map<u32, Id> arrays_;
  std::map<spv::BuiltIn, Id> built_ins_;
  std::map<std::pair<Id, Sharing>, Id> blocks_;
};

}  // namespace reprise::vulkan
