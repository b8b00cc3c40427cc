#pragma once

#include <reprise/types.hpp>

#include <utility>

namespace reprise::detail {

/// The private parts of the public handles. Each is a template, so this header needs none of their definitions.
struct Handles {
  template <class Handle, class State>
  static Handle make(State&& state) {
    return Handle(std::forward<State>(state));
  }
  static auto& state(auto& handle) { return handle.state_; }

  static auto& type(auto& scalar_or_buffer) { return scalar_or_buffer.type_; }
  static auto& bits(auto& scalar) { return scalar.bits_; }
  static auto& body(auto& scalar) { return scalar.body_; }

  static auto& storage(auto& buffer) { return buffer.storage_; }
  static auto& offset_bytes(auto& buffer) { return buffer.offset_bytes_; }
  static auto& count(auto& buffer) { return buffer.count_; }
  static auto& read_only(auto& buffer) { return buffer.read_only_; }

  static auto& is_overwritten(auto& argument) { return argument.is_overwritten_; }
  static auto& buffers(auto& swapping) { return swapping.buffers_; }

  static auto& unit(auto& grid) { return grid.unit_; }
  static auto& counts(auto& grid) { return grid.counts_; }
  static auto& device_count(auto& grid) { return grid.device_count_; }
  static auto& is_counted_on_device(auto& grid) { return grid.is_counted_on_device_; }
};

}  // namespace reprise::detail
