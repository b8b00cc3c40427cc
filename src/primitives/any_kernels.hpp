#pragma once

// Kernels whose element types are those of the buffers that they are launched with. Each is traced at its first use.

#include <reprise/lang/group.hpp>
#include <reprise/stream.hpp>

#include <array>
#include <mutex>
#include <utility>
#include <vector>

#include "lang/any_val.hpp"

namespace reprise::primitives {

using lang::AnySpan;
using lang::AnyVal;
using lang::AnyVals;
using lang::AnyVar;
using lang::for_range;
using lang::when;

/// An array of elements of any type, structs included.
class Elements : public AnySpan {
 public:
  Elements(detail::Value memory, ElementType element) : AnySpan(memory, element.scalar), element_(element) {}
  static Elements shared(ElementType element, u64 count);

  [[nodiscard]] ElementType element() const { return element_; }
  [[nodiscard]] detail::Input get(const AnyVal& index) const;
  /// Converts a number of another type.
  void set(const AnyVal& index, const detail::Input& value) const;
  /// These take arrays of 32- or 64-bit integers, and give the old value.
  [[nodiscard]] AnyVal atomic_load(const AnyVal& index) const;
  AnyVal atomic(std::string_view operation, const AnyVal& index, const AnyVal& value) const;

 private:
  [[nodiscard]] detail::Lvalue place(const AnyVal& index) const;

  ElementType element_;
};

/// A kernel's parameter for a buffer that it only reads. Any other buffer is `Elements`, and a number is an `AnyVal`.
struct ConstElements : Elements {
  using Elements::Elements;
};

/// The same bits as another type of their size.
AnyVal bit_cast(ScalarType type, const AnyVal& value);
AnyVal subgroup_shuffle(const AnyVal& value, const AnyVal& lane);
/// A `u32` where `subgroup_size` allows, since a GPU takes two instructions for each on a `u64`.
AnyVal ballot(const AnyVal& condition, u32 subgroup_size);
/// The bits of `ballot` that belong to the lanes before this one.
AnyVal earlier_lanes(u32 subgroup_size);
void loop_while(detail::FunctionRef<AnyVal()> condition, detail::FunctionRef<void()> body);
void return_if(const AnyVal& condition);

/// How a group divides its work: each invocation takes `items` elements of a tile.
struct TileShape {
  u32 group_size = 1;
  u32 subgroup_size = 1;
  u32 items = 1;

  [[nodiscard]] u32 tile_size() const { return group_size * items; }
  [[nodiscard]] u32 subgroups() const { return group_size / subgroup_size; }
  [[nodiscard]] bool is_serial() const { return group_size == 1; }
  friend bool operator==(const TileShape&, const TileShape&) = default;
};

template <class Param>
Param traced_parameter(u32 position, ElementType type) {
  if constexpr (std::is_same_v<Param, AnyVal>) {
    return lang::scalar_parameter(position);
  } else {
    return {detail::trace::parameter(position), type};
  }
}

/// The kernels that one function traces: one for each `Recipe`, which has a `shape`, and each list of argument types.
template <class Recipe, class... Params>
class KernelFamily {
 public:
  /// Unless a kernel takes indices from its user, they all come from sizes, and a check would cost more than the load.
  KernelFamily(std::string_view name, void (*body)(const Recipe&, Params...), Bounds bounds = Bounds::off)
      : name_(name), body_(body), bounds_(bounds) {}

  void launch(const Stream& stream, const Recipe& recipe, const Grid& grid,
              const std::array<Argument, sizeof...(Params)>& arguments) const {
    Signature signature{Parameter{kKind<std::remove_cvref_t<Params>>}...};
    for (std::size_t index = 0; index < signature.size(); ++index) {
      const Argument& argument = arguments[index];
      signature[index].type = argument.is_buffer() ? argument.buffer().type() : argument.scalar().type();
    }
    stream.launch(find(recipe, signature), grid, arguments);
  }

 private:
  using Signature = std::array<Parameter, sizeof...(Params)>;
  struct Member {
    Recipe recipe;
    Signature signature;
    AnyKernel kernel;
  };
  template <class Param>
  static constexpr Parameter::Kind kKind = std::is_same_v<Param, AnyVal>          ? Parameter::Kind::scalar
                                           : std::is_same_v<Param, ConstElements> ? Parameter::Kind::const_buffer
                                                                                  : Parameter::Kind::buffer;

  AnyKernel find(const Recipe& recipe, const Signature& signature) const {
    const std::lock_guard lock(mutex_);
    for (const Member& member : members_) {
      if (member.recipe == recipe && member.signature == signature) return member.kernel;
    }
    const auto trace = [&] { call(recipe, signature, std::make_integer_sequence<u32, sizeof...(Params)>()); };
    const KernelOptions options{.group_size = {recipe.shape.group_size}, .bounds = bounds_, .math = Math::strict};
    members_.push_back(
        {recipe, signature, detail::trace::kernel(name_, signature, options, trace, detail::Line::here())});
    return members_.back().kernel;
  }
  template <u32... Position>
  void call(const Recipe& recipe, const Signature& signature, std::integer_sequence<u32, Position...> /*all*/) const {
    body_(recipe, traced_parameter<std::remove_cvref_t<Params>>(Position, signature[Position].type)...);
  }

  std::string_view name_;
  void (*body_)(const Recipe&, Params...);
  Bounds bounds_;
  mutable std::mutex mutex_;
  mutable std::vector<Member> members_;
};

}  // namespace reprise::primitives
