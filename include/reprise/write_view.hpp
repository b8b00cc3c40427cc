#pragma once

#include <reprise/types.hpp>

#include <memory>
#include <span>
#include <utility>

#pragma GCC visibility push(default)

namespace reprise {

class Stream;

namespace detail {

/// One part of an upload, without its element type.
class UploadPart {
 public:
  struct State;
  explicit UploadPart(std::unique_ptr<State> state) noexcept;
  UploadPart(UploadPart&&) noexcept;
  UploadPart& operator=(UploadPart&&) noexcept;
  UploadPart(const UploadPart&) = delete;
  UploadPart& operator=(const UploadPart&) = delete;
  ~UploadPart();

  [[nodiscard]] std::size_t size() const noexcept;
  void copy(std::size_t first, const void* elements, std::size_t count);
  void fill(const void* element);
  std::pair<UploadPart, UploadPart> split_at(std::size_t index);
  void commit();

 private:
  std::unique_ptr<State> state_;
};

}  // namespace detail

/// Upload memory that can only be written. Each part may be filled, moved and committed on any thread. The write is
/// queued when the last part is committed. A part that is dropped, or committed with an element unwritten, marks its
/// range of the buffer. Indices out of range are `invalid_argument`; a view that is spent is `invalid_state`.
template <class T>
class WriteView {
 public:
  /// What `view[i]` gives: it can be assigned to, and nothing else.
  class Element {
   public:
    Element(const Element&) = delete;
    Element& operator=(const Element&) = delete;
    ~Element() = default;
    // NOLINTNEXTLINE(misc-unconventional-assign-operator): a result could be taken for the element's value
    void operator=(const T& value) && { part_->copy(index_, &value, 1); }

   private:
    friend WriteView;
    Element(detail::UploadPart& part, std::size_t index) noexcept : part_(&part), index_(index) {}

    detail::UploadPart* part_;
    std::size_t index_;
  };

  /// The number of elements in this part.
  [[nodiscard]] std::size_t size() const noexcept { return part_.size(); }
  /// As in `view[i] = value`.
  Element operator[](std::size_t index) { return {part_, index}; }
  /// Writes `values` from element `first` on.
  void copy_from(std::span<const T> values, std::size_t first = 0) { part_.copy(first, values.data(), values.size()); }
  /// Writes `value` to every element of this part.
  void fill(const T& value) { part_.fill(&value); }
  /// Spends this view, and gives the parts before and from `index`.
  [[nodiscard]] std::pair<WriteView, WriteView> split_at(std::size_t index) {
    auto [front, back] = part_.split_at(index);
    return {WriteView(std::move(front)), WriteView(std::move(back))};
  }
  /// Spends this view.
  void commit() { part_.commit(); }

 private:
  friend Stream;
  explicit WriteView(detail::UploadPart part) noexcept : part_(std::move(part)) {}

  detail::UploadPart part_;
};

}  // namespace reprise

#pragma GCC visibility pop
