#include "remote/client/server_cache.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"

namespace reprise::detail::remote {

Definition::Definition(ServerCache& cache, Content content)
    : cache_(cache), content_(std::move(content)), whole_bytes_(content_.bytes.size()) {
  const auto require_at_most = [&](const char* what, u64 count, u64 limit) {
    if (count <= limit) return;
    throw bad_argument(content_.is_recording ? "record" : "launch", what,
                       fmt::format("at most {} on a remote device", limit), std::to_string(count),
                       ErrorCode::too_large);
  };
  require_at_most("the 8-byte words of the arguments", content_.word_count, kMaxWords);
  require_at_most("the number of kernels", content_.kernels.size(), kMaxReferences);
  require_at_most("the number of fixed buffers", content_.fixed.size(), kMaxReferences);
  for (const auto& kernel : content_.kernels) whole_bytes_ += kernel->whole_bytes_;
}

Definition::~Definition() { cache_.forget(*this); }

u64 Definition::charge() const {
  return cache_charge(content_.bytes.size(), content_.word_count, content_.kernels.size() + content_.fixed.size());
}

void ServerCache::run(QueueIndex queue, Definition& definition, std::span<const u64> words) {
  const std::lock_guard lock(mutex_);
  const bool was_resident = definition.id_ != 0;
  if (!was_resident) bring_in(definition);
  resident_.splice(resident_.end(), resident_, definition.position_);

  changed_positions_.clear();
  changed_words_.clear();
  for (std::size_t position = 0; position < words.size(); ++position) {
    if (std::exchange(definition.words_[position], words[position]) == words[position]) continue;
    changed_positions_.push_back(static_cast<u16>(position));
    changed_words_.push_back(words[position]);
  }
  if (was_resident) bytes_saved_ += definition.whole_bytes_ + (words.size() - changed_words_.size()) * sizeof(u64);
  const bool has_changes = !changed_words_.empty();
  outbox_.add([&](Builder& builder) {
    return protocol::CreateRunDirect(builder, static_cast<u8>(queue), definition.id_,
                                     has_changes ? &changed_positions_ : nullptr,
                                     has_changes ? &changed_words_ : nullptr);
  });
}

void ServerCache::bring_in(Definition& definition) {
  const auto& kernels = definition.content_.kernels;
  u64 needed_bytes = definition.charge();
  for (const auto& kernel : kernels) needed_bytes += kernel->charge();
  if (needed_bytes > budget_bytes_) {
    const bool is_recording = definition.content_.is_recording;
    throw bad_argument(is_recording ? "replay" : "launch",
                       is_recording ? "the recording and its kernels" : "the kernel",
                       fmt::format("at most {} bytes, the cache that the server grants", budget_bytes_),
                       fmt::format("{} bytes", needed_bytes), ErrorCode::too_large);
  }
  // First, so that making room for one of them evicts no other.
  for (const auto& kernel : kernels) ++kernel->users_;
  for (const auto& kernel : kernels) {
    if (kernel->id_ == 0) {
      define(*kernel);
    } else {
      bytes_saved_ += kernel->whole_bytes_;
    }
  }
  define(definition);
}

void ServerCache::define(Definition& definition) {
  while (resident_bytes_ + definition.charge() > budget_bytes_) {
    evict(**std::ranges::find_if(resident_, [](const Definition* old) { return old->users_ == 0; }));
  }
  if (free_ids_.empty()) free_ids_.push_back(++last_id_);
  definition.id_ = free_ids_.back();
  free_ids_.pop_back();
  definition.position_ = resident_.insert(resident_.end(), &definition);
  resident_bytes_ += definition.charge();

  const Definition::Content& content = definition.content_;
  definition.words_.assign(content.word_count, 0);
  const auto word_count = static_cast<u32>(content.word_count);
  const auto size_bytes = static_cast<u32>(content.bytes.size());
  if (!content.is_recording) {
    outbox_.add(
        [&](Builder& builder) { return protocol::CreateDefineKernel(builder, definition.id_, word_count, size_bytes); },
        content.bytes);
    return;
  }
  std::vector<u32> ids;
  ids.reserve(content.kernels.size());
  for (const auto& kernel : content.kernels) ids.push_back(kernel->id_);
  outbox_.add(
      [&](Builder& builder) {
        return protocol::CreateDefineRecordingDirect(builder, definition.id_, word_count, size_bytes, &ids,
                                                     &content.fixed);
      },
      content.bytes);
}

void ServerCache::evict(Definition& definition) {
  outbox_.add([&](Builder& builder) { return protocol::CreateEvict(builder, definition.id_); });
  free_ids_.push_back(std::exchange(definition.id_, 0));
  resident_.erase(definition.position_);
  resident_bytes_ -= definition.charge();
  for (const auto& kernel : definition.content_.kernels) --kernel->users_;
}

void ServerCache::forget(Definition& definition) {
  const std::lock_guard lock(mutex_);
  if (definition.id_ != 0) evict(definition);
}

}  // namespace reprise::detail::remote
