#include "remote/worker/definitions.hpp"

#include <algorithm>
#include <utility>

#include "remote/codec/recording_codec.hpp"
#include "runtime/forwarder.hpp"

namespace reprise::detail::remote {
namespace {

using Part = LentMemory::Part;

// A recording is planned on the promise that its fixed buffers lie apart.
void demand_disjoint(const flatbuffers::Vector<const protocol::Range*>& fixed) {
  std::vector<ByteRange> places;
  for (const protocol::Range* range : fixed) {
    demand(range->place() % MemoryPool::kAlignment == 0, "a fixed buffer is not aligned");
    if (range->size_bytes() > 0) places.push_back({range->place(), range->place() + range->size_bytes()});
  }
  std::ranges::sort(places);
  demand(std::ranges::adjacent_find(places, &ByteRange::overlaps) == places.end(), "fixed buffers overlap");
}

// The verifier checks that a vector's length is aligned, but not that its elements of eight bytes are.
template <class Vector>
void demand_aligned(const Vector& vector) {
  demand(vector.size() == 0 || reinterpret_cast<std::uintptr_t>(vector.Data()) % sizeof(u64) == 0,
         "a message is malformed");
}

void update(std::vector<u64>& words, const protocol::Run& action) {
  const u32 count = action.positions() != nullptr ? action.positions()->size() : 0;
  demand(count == (action.words() != nullptr ? action.words()->size() : 0), "a run has more positions or more words");
  if (count > 0) demand_aligned(*action.words());
  for (u32 index = 0; index < count; ++index) {
    const u16 position = action.positions()->Get(index);
    demand(position < words.size(), "a run changes a word that there is not");
    words[position] = action.words()->Get(index);
  }
}

/// Calls `visit` with each parameter and its first word.
template <class Visit>
void for_each_argument(std::span<const Parameter> parameters, std::span<const u64> words, u32 first_word,
                       const Visit& visit) {
  u64 word_count = first_word;
  for (const Parameter& parameter : parameters) word_count += ir::word_count(parameter);
  demand(word_count == words.size(), "a definition's words are not those of its parameters");
  for (const u64* word = words.data() + first_word; const Parameter& parameter : parameters) {
    visit(parameter, word);
    word += ir::word_count(parameter);
  }
}

}  // namespace

Definitions::Entry& Definitions::add(u32 id, u32 word_count, u32 size_bytes, u64 references, Connection& connection) {
  demand(word_count <= kMaxWords, "a definition has too many words");
  const u64 charge_bytes = cache_charge(size_bytes, word_count, references);
  demand(charge_bytes <= budget_bytes_ - held_bytes_, "its kernels and recordings pass the cache that it was granted");
  demand(size_bytes <= kMaxPayloadBytes && !entries_.contains(id), "a definition is too long, or its id is in use");
  auto entry = std::make_shared<Entry>(Entry{.charge_bytes = charge_bytes,
                                             .words = std::vector<u64>(word_count),
                                             .bytes = std::vector<std::byte>(size_bytes)});
  connection.read_payload(entry->bytes);
  held_bytes_ += charge_bytes;
  return *(entries_[id] = std::move(entry));
}

void Definitions::define(const protocol::DefineKernel& action, Connection& connection) {
  add(action.id(), action.word_count(), action.size_bytes(), 0, connection);
}

void Definitions::define(const protocol::DefineRecording& action, Connection& connection) {
  demand(action.kernels()->size() <= kMaxReferences && action.fixed()->size() <= kMaxReferences,
         "a recording has too many kernels or fixed buffers");
  demand_aligned(*action.fixed());
  Entry& entry = add(action.id(), action.word_count(), action.size_bytes(),
                     action.kernels()->size() + action.fixed()->size(), connection);
  entry.is_recording = true;
  for (const u32 id : *action.kernels()) {
    demand(!find(id)->is_recording, "a recording takes another for a kernel");
    entry.kernels.push_back(find(id));
  }
  for (const protocol::Range* range : *action.fixed()) {
    entry.fixed.push_back(memory_.find(range->place(), range->size_bytes()));
  }
  demand_disjoint(*action.fixed());
}

void Definitions::evict(u32 id) {
  const std::shared_ptr<Entry>& entry = find(id);
  demand(entry.use_count() == 1, "it evicts a kernel that a recording uses");
  held_bytes_ -= entry->charge_bytes;
  entries_.erase(id);
}

const std::shared_ptr<Definitions::Entry>& Definitions::find(u32 id) const {
  const auto found = entries_.find(id);
  demand(found != entries_.end(), "an id names no kernel or recording");
  return found->second;
}

const AnyKernel& Definitions::kernel_of(Entry& entry) const {
  if (!entry.kernel) {
    entry.kernel = decode_kernel(entry.bytes, trust_);
    entry.bytes = std::vector<std::byte>();
  }
  return *entry.kernel;
}

const AnyRecording& Definitions::recording_of(Entry& entry, const Stream& stream) const {
  if (entry.recording) return *entry.recording;
  std::vector<AnyKernel> kernels;
  kernels.reserve(entry.kernels.size());
  for (const auto& kernel : entry.kernels) kernels.push_back(kernel_of(*kernel));
  std::vector<AnyBuffer> fixed;
  fixed.reserve(entry.fixed.size());
  for (const auto& [allocation, range] : entry.fixed) {
    fixed.push_back(
        make_buffer(std::make_shared<Storage>(allocation->storage, range), element_type_of<u8>(), range.size()));
  }
  entry.recording = decode_recording(stream.device(), entry.bytes, kernels, fixed);
  entry.bytes = std::vector<std::byte>();
  return *entry.recording;
}

void Definitions::run(const protocol::Run& action, const Stream& stream) {
  Entry& entry = *find(action.id());
  update(entry.words, action);
  // They hold memory that the client may free next.
  const auto drop = [](std::vector<Argument>* arguments) { arguments->clear(); };
  const std::unique_ptr<std::vector<Argument>, decltype(drop)> dropped(&arguments_);
  if (entry.is_recording) {
    replay(entry, stream);
  } else {
    launch(entry, stream);
  }
}

void Definitions::launch(Entry& entry, const Stream& stream) {
  StreamState& state = *Handles::state(stream);
  const AnyKernel& kernel = kernel_of(entry);
  const std::vector<u64>& words = entry.words;
  for_each_argument(kernel.parameters(), words, kFirstKernelWord, [&](const Parameter& parameter, const u64* word) {
    if (parameter.kind == Parameter::Kind::scalar) {
      arguments_.emplace_back(AnyScalar(parameter.type, word));
    } else {
      arguments_.emplace_back(memory_.buffer(memory_.find(word[0], word[1], parameter.type), parameter.type, state));
    }
  });
  demand(words[kUnitWord] <= static_cast<u64>(GridUnit::groups), "a launch counts in an unknown unit");
  const auto unit = static_cast<GridUnit>(words[kUnitWord]);
  Grid grid(unit, words[kCountWords], words[kCountWords + 1], words[kCountWords + 2]);
  if (const u64 place = words[kCountPlaceWord]; place != 0) {
    constexpr ElementType kCount = element_type_of<u32>();
    grid = {unit, Buffer<const u32>(memory_.buffer(memory_.find(place, 1, kCount), kCount, state)), words[kCountWords]};
  }
  stream.launch(kernel, grid, arguments_);
}

void Definitions::replay(Entry& entry, const Stream& stream) {
  StreamState& state = *Handles::state(stream);
  for (const Part& fixed : entry.fixed) memory_.ready(*fixed.allocation, state);
  const std::shared_ptr<RecordingState>& recording = Handles::state(recording_of(entry, stream));
  // Each argument takes its type from its parameter, so `find` makes the only checks that it could fail.
  RecordingState::Binding binding = recording->new_binding();
  for_each_argument(recording->parameters, entry.words, kFirstArgumentWord,
                    [&](const Parameter& parameter, const u64* word) {
                      if (parameter.kind == Parameter::Kind::scalar)
                        return binding.add_scalar(AnyScalar(parameter.type, word));
                      const Part part = memory_.find(word[0], word[1], parameter.type);
                      binding.add_buffer(*memory_.ready(*part.allocation, state), part.range, word[1]);
                    });
  recording->replay(state, {"replay", *state.device}, binding,
                    [&](u64 size_bytes) { return find_arena(entry, binding.roots.parameters, size_bytes, state); });
  last_replayed_ = recording;
  // Only the first, so that no client can fill the log.
  if (const auto failure = warn_ ? recording->proving_failure() : std::nullopt) std::exchange(warn_, {})(*failure);
}

// The client has set an arena aside by its own plan, so that its pool accounts for it. This plan may differ.
std::shared_ptr<Storage> Definitions::find_arena(const Entry& entry, std::span<const Instance::Bound> arguments,
                                                 u64 size_bytes, StreamState& stream) {
  if (entry.words[kArenaAddress] != 0) {
    const Part offered = memory_.find(entry.words[kArenaAddress], entry.words[kArenaBytes]);
    const std::shared_ptr<Storage>& whole = memory_.ready(*offered.allocation, stream);
    const auto overlaps_argument = [&](const Instance::Bound& argument) {
      return argument.storage == whole.get() && argument.range.overlaps(offered.range);
    };
    const auto overlaps_fixed = [&](const Part& fixed) {
      return fixed.allocation == offered.allocation && fixed.range.overlaps(offered.range);
    };
    demand(offered.range.begin % MemoryPool::kAlignment == 0 && std::ranges::none_of(arguments, overlaps_argument) &&
               std::ranges::none_of(entry.fixed, overlaps_fixed),
           "an arena is not aligned, or overlaps a buffer of its replay");
    if (offered.range.size() >= size_bytes) return std::make_shared<Storage>(whole, offered.range);
  }
  LentMemory::Allocation own{std::max<u64>(size_bytes, 1)};
  return memory_.ready(own, stream);
}

}  // namespace reprise::detail::remote
