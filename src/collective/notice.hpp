#pragma once

// What ranks tell each other before any data moves, so that all of them decide alike whether it will.

#include <reprise/detail/function_ref.hpp>
#include <reprise/error.hpp>
#include <reprise/lang/group.hpp>

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace reprise::collective {

enum class Call : u8 { host_step, all_reduce, reduce_scatter, all_gather, all_to_all, broadcast, send, receive };

const char* name_of(Call call);
const char* name_of(Combine combine);

/// What must be equal on all ranks.
struct Intent {
  Call call = Call::host_step;
  Combine combine = Combine::add;
  u32 root = 0;
  ElementType type = {};
  /// Of the shorter of the call's buffers.
  u64 count = 0;

  friend bool operator==(const Intent&, const Intent&) = default;
};

/// As in `all_reduce (add) of 10 f32`.
std::string to_string(const Intent& intent);

/// From the least grave. A `doubt` is an input whose verdict will follow the data, and has no cause.
enum class Trouble : u8 { none, doubt, marked, refused };

struct Notice {
  Intent intent = {};
  Trouble trouble = Trouble::none;
  std::optional<Error> cause = {};

  /// Calls `step` unless there is a cause already. What it throws is trouble of this kind.
  void attempt(Trouble kind, detail::FunctionRef<void()> step);
};

/// A notice without its cause's text, which follows it.
struct NoticeHeader {
  explicit NoticeHeader(const Notice& notice = {});
  [[nodiscard]] Notice with_text(std::string text) const;

  Intent intent;
  Trouble trouble;
  ErrorCode code;
  u64 text_bytes;
};

std::string pack(std::span<const Notice> notices);
std::vector<Notice> unpack(std::string_view bytes);

/// The cause of `notice`, as the other ranks tell it.
Error cause_on_rank(const char* call, u32 rank, const Notice& notice);

}  // namespace reprise::collective
