#pragma once

// Arrays in a kernel: its buffers, and shared and local memory.

#include <reprise/lang/variable.hpp>

#pragma GCC visibility push(default)

namespace reprise {

/// A `Span` seen as a row-major array of `Rank` axes, each of which is checked. Made by `Span::view`.
template <class T, u32 Rank>
class View;

namespace detail::inline language {

template <class T, class Axes>
class ViewAxes;

// A parameter for each axis, none of them deduced, so that each can be a literal.
template <class T, std::size_t... Axis>
class ViewAxes<T, std::index_sequence<Axis...>> {
  template <std::size_t>
  using IndexOn = Index;
  using Plain = std::remove_const_t<T>;

 public:
  /// The element, as in `image(row, column)`.
  Ref<T> operator()(IndexOn<Axis>... indices) const {
    const Input inputs[]{indices.input...};
    return Internals::make<Ref<T>>(trace::element(memory_, inputs, extents_));
  }
  /// The element, or `fallback` and no fault if an index is outside its axis.
  [[nodiscard]] Val<Plain> load_or(IndexOn<Axis>... indices, Operand<Plain> fallback) const {
    const Input inputs[]{indices.input...};
    return wrap<Plain>(trace::load_or(memory_, inputs, extents_, fallback.input));
  }

 protected:
  explicit ViewAxes(Value memory, IndexOn<Axis>... extents) : memory_(memory), extents_{extents.input...} {}

 private:
  Value memory_;
  Input extents_[sizeof...(Axis)];
};

}  // namespace detail::inline language

template <class T, u32 Rank>
class View : public detail::ViewAxes<T, std::make_index_sequence<Rank>> {
 public:
  View(const View&) = default;
  View& operator=(const View&) = delete;  // This would rename the view while tracing, and copy nothing.

 private:
  friend struct detail::Internals;
  template <class... Extents>
  View(detail::Internals, detail::Value memory, const Extents&... extents)
      : detail::ViewAxes<T, std::make_index_sequence<Rank>>(memory, extents...) {}
};

/// An array as a kernel sees it. Out of range, a load gives zero, a store does nothing, and the launch fails.
template <class T>
class Span {
 public:
  using value_type = std::remove_const_t<T>;
  static_assert(detail::Element<value_type>, "a Span holds numbers, bool, Vec or plain structs of those");

  Span(const Span&) = default;
  template <class U>
    requires std::is_same_v<const U, T> && (!std::is_const_v<U>)
  Span(const Span<U>& other) : memory_(other.memory_) {}
  Span& operator=(const Span&) = delete;  // This would rename the span while tracing, and copy nothing.

  /// The element at an index of any integer type. A negative index is out of range.
  Ref<T> operator[](detail::Index index) const { return detail::Internals::make<Ref<T>>(place(index)); }

  /// The number of elements. A launch is refused if that does not fit `Size`.
  template <class Size = u32>
    requires std::is_same_v<Size, u32> || std::is_same_v<Size, u64>
  [[nodiscard]] Val<Size> size(detail::Line line = detail::Line::here()) const {
    return detail::wrap<Size>(detail::trace::size(memory_, detail::kLayout<Size>.scalar, line));
  }

  /// The element, or `fallback` and no fault if the index is out of range.
  [[nodiscard]] Val<value_type> load_or(detail::Index index, detail::Operand<value_type> fallback) const {
    return detail::wrap<value_type>(detail::trace::load_or(memory_, {&index.input, 1}, {}, fallback.input));
  }

  /// These elements as a row-major array.
  [[nodiscard]] View<T, 2> view(detail::Index rows, detail::Index columns) const {
    return detail::Internals::make<View<T, 2>>(memory_, rows, columns);
  }
  [[nodiscard]] View<T, 3> view(detail::Index planes, detail::Index rows, detail::Index columns) const {
    return detail::Internals::make<View<T, 3>>(memory_, planes, rows, columns);
  }
  [[nodiscard]] View<T, 4> view(detail::Index batches, detail::Index planes, detail::Index rows,
                                detail::Index columns) const {
    return detail::Internals::make<View<T, 4>>(memory_, batches, planes, rows, columns);
  }

  /// `N` numbers from `index` on, in as few accesses as may be. Their address must be a multiple of their size or of 16
  /// bytes, or the launch fails.
  template <u32 N>
    requires detail::Primitive<value_type> && ((N & (N - 1)) == 0)
  [[nodiscard]] Val<Vec<value_type, N>> load_wide(detail::Index index) const {
    return load_wide_as<Vec<value_type, N>>(index);
  }
  /// One `Vec` or struct, likewise. Its address must be a multiple of the largest power of two, up to 16, in its size.
  [[nodiscard]] Val<value_type> load_wide(detail::Index index) const
    requires(!detail::Primitive<value_type>)
  {
    return load_wide_as<value_type>(index);
  }

  /// Stores what `load_wide` would load.
  template <detail::Traced X, class Wide = detail::TypeOf<X>>
    requires(!std::is_const_v<T> && !detail::Primitive<Wide>) &&
            (std::is_same_v<Wide, T> ||
             (std::is_same_v<detail::LaneOf<Wide>, T> && (sizeof(Wide) & (sizeof(Wide) - 1)) == 0))
  void store_wide(detail::Index index, X&& values) const {
    detail::trace::store_wide(place_as<Wide>(index), detail::Internals::read(values, index.input.line));
  }

 protected:
  Span(detail::Internals, detail::Value memory) : memory_(memory) {}

 private:
  friend struct detail::Internals;
  template <class>
  friend class Span;

  [[nodiscard]] detail::Lvalue place(const detail::Index& index) const {
    return detail::trace::element(memory_, {&index.input, 1}, {});
  }
  template <class Wide>
  [[nodiscard]] detail::Lvalue place_as(const detail::Index& index) const {
    return {place(index).root, 0, detail::kLayout<Wide>, index.input.line};
  }
  template <class Wide>
  [[nodiscard]] Val<Wide> load_wide_as(const detail::Index& index) const {
    return detail::wrap<Wide>(detail::trace::load_wide(place_as<Wide>(index)));
  }

  detail::Value memory_;
};

/// An array that the invocations of a group share. It starts with unspecified contents.
template <class T>
class Shared : public Span<T> {
  static_assert(!std::is_const_v<T>, "nothing could ever be stored in a Shared<const T>");

 public:
  explicit Shared(u64 count, detail::Line line = detail::Line::here())
      : Span<T>({}, detail::trace::shared_array(detail::kLayout<T>, count, line)) {}
};

/// An array of one invocation. It starts with unspecified contents.
template <class T>
class Local : public Span<T> {
  static_assert(!std::is_const_v<T>, "nothing could ever be stored in a Local<const T>");

 public:
  explicit Local(u64 count, detail::Line line = detail::Line::here())
      : Span<T>({}, detail::trace::local_array(detail::kLayout<T>, count, line)) {}
};

}  // namespace reprise

#pragma GCC visibility pop
