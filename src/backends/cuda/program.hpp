#pragma once

// Compiled code, loaded on a card.

#include <cstring>

#include "backends/cuda/context.hpp"
#include "backends/cuda/kernel_source.hpp"

namespace reprise::cuda {

class Module {
 public:
  Module(const Context& context, std::span<const std::byte> image);
  [[nodiscard]] FunctionHandle function(const std::string& name) const;

 private:
  const Context& context_;
  OwnedModule module_;
};

/// A function with all that a launch needs but its parameter.
struct Dispatch {
  FunctionHandle function = nullptr;
  u32 blocks = 1;
  u32 threads = 1;
  u32 shared_bytes = 0;
};

class Program final : public detail::Program {
 public:
  Program(const Context& context, std::span<const std::byte> image, const KernelSource& source, GroupSize size,
          u32 multiprocessors);

  /// How many blocks suit a launch. With `is_cap`, the device may find that far fewer groups are to run.
  [[nodiscard]] u32 blocks_for(detail::GridUnit unit, const std::array<u64, 3>& counts, bool is_cap) const;
  /// How many blocks the card can hold at once.
  [[nodiscard]] u32 resident_blocks() const { return resident_blocks_; }
  [[nodiscard]] Dispatch dispatch(u32 blocks) const {
    return {function_, blocks, size_.x * size_.y * size_.z, shared_bytes_};
  }
  [[nodiscard]] GroupSize group_size() const { return size_; }
  [[nodiscard]] std::span<const u32> early_buffers() const { return early_buffers_; }

 private:
  Module module_;
  FunctionHandle function_;
  GroupSize size_;
  u32 shared_bytes_;
  std::vector<u32> early_buffers_;
  u32 resident_blocks_ = 0;
};

/// Room for the parameter of any launch. It is zero past what is written, since a kernel with no words declares one.
class LaunchParameter {
 public:
  template <class Header, class Item>
  void* set(const Header& header, std::span<const Item> items) {
    words_.assign((sizeof header + items.size_bytes()) / 8 + 1, 0);
    std::memcpy(words_.data(), &header, sizeof header);
    if (!items.empty()) std::memcpy(&words_[sizeof header / 8], items.data(), items.size_bytes());
    return words_.data();
  }

 private:
  std::vector<u64> words_;
};

}  // namespace reprise::cuda
