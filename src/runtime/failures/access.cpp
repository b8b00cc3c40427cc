#include "runtime/failures/access.hpp"

#include <fmt/core.h>

namespace reprise::detail {
namespace {

// Past this, the oldest can no longer be repeated away, and only a write that is sure to store the bytes clears them.
constexpr std::size_t kMaxFailedWrites = 32;

ByteRange covered_by(const Access& write) { return {write.range.begin, write.range.begin + write.covered_bytes}; }

void forget(Mark& mark, Signature writer) {
  std::erase_if(mark, [&](const FailedWrite& failed) { return failed.writer == writer; });
}

void apply_success(const Access& write, Marks& marks) {
  if (marks.empty()) return;
  marks.clear(covered_by(write));
  marks.update(write.range, [&](std::optional<Mark>& mark) {
    if (!mark || (mark->empty() && write.mode != AccessMode::write)) return;
    forget(*mark, write.writer);
    if (mark->empty()) mark.reset();
  });
}

// Where the command might have skipped a byte, repeating it must not also clear an earlier command's failure.
void apply_failure(const Access& write, const FailurePtr& failure, Marks& marks) {
  marks.clear(covered_by(write));
  marks.update(write.range, [&](std::optional<Mark>& mark) {
    if (mark && write.mode == AccessMode::uncertain_write) return;
    if (!mark) mark.emplace();
    forget(*mark, write.writer);
    mark->push_back({failure, write.writer});
    if (mark->size() <= kMaxFailedWrites) return;
    mark->erase(mark->begin());
    mark->front().writer = 0;
  });
}

FailurePtr failure_of_input(const std::string& command, const Access& read, const Marks& marks) {
  if (const FailurePtr failure = marks.first_failure(read.range)) {
    return read.mode == AccessMode::host_read ? failure : failure->passed_through(command);
  }
  const u64 unwritten_bytes = marks.marked_bytes(read.range);
  if (read.mode == AccessMode::host_read && unwritten_bytes > 0) {
    const ByteRange hole = marks.first_marked(read.range);
    return make_failure({ErrorCode::not_computed, fmt::format("nothing has written bytes {} to {} of the allocation",
                                                              hole.begin, hole.end - 1)});
  }
  if (read.mode == AccessMode::read_only && unwritten_bytes == read.range.size()) {
    return make_failure({ErrorCode::not_computed,
                         fmt::format("{} was to read {} bytes that nothing has written", command, unwritten_bytes)});
  }
  return nullptr;
}

}  // namespace

FailurePtr failure_of_inputs(const std::string& command, std::span<const Access> accesses, MarksView view) {
  for (std::size_t index = 0; index < accesses.size(); ++index) {
    const Access& read = accesses[index];
    const Marks& all = (*read.contents).*view;
    if (is_write(read.mode) || all.empty()) continue;
    Marks marks = all.within(read.range);
    for (const Access& earlier : accesses.first(index)) {
      if (marks.empty()) break;
      if (is_write(earlier.mode) && earlier.contents == read.contents) apply_success(earlier, marks);
    }
    if (marks.empty()) continue;
    if (FailurePtr failure = failure_of_input(command, read, marks)) return failure;
  }
  return nullptr;
}

void apply_outcome(std::span<const Access> accesses, const FailurePtr& failure, MarksView view) {
  for (const Access& access : accesses) {
    if (!is_write(access.mode)) continue;
    Marks& marks = (*access.contents).*view;
    if (!failure) {
      apply_success(access, marks);
    } else if (access.mode != AccessMode::retraction) {
      apply_failure(access, failure, marks);
    }
  }
}

}  // namespace reprise::detail
