#include "runtime/recording/recorder.hpp"

#include "base/errors.hpp"
#include "runtime/recording/recording_state.hpp"

namespace reprise::detail {
namespace {

constexpr std::size_t kMaxLoopDepth = 16;

AnyBuffer with_storage(AnyBuffer buffer, std::shared_ptr<Storage> storage) {
  Handles::storage(buffer) = std::move(storage);
  return buffer;
}

void rebind_buffers(Command& command, FunctionRef<AnyBuffer(const AnyBuffer&)> replace) {
  rebind(command, {replace, [](const AnyScalar& scalar) { return scalar; }});
}

}  // namespace

bool Recorder::is_in_loop() const {
  const std::lock_guard lock(mutex_);
  return lists_.size() > 1;
}

Argument Recorder::parameter(u32 index, const Parameter& declared) const {
  check_allocation({"record", *device_}, declared.type, u64{0});
  if (declared.kind == Parameter::Kind::scalar) return parameter_scalar(scope_, index, declared.type);
  AnyBuffer buffer = make_buffer(std::make_shared<Storage>(device_, scope_, index), declared.type,
                                 Scalar<u64>(parameter_scalar(scope_, index, element_type_of<u64>())));
  Handles::read_only(buffer) = declared.kind == Parameter::Kind::const_buffer;
  return buffer;
}

AnyBuffer Recorder::temporary(ElementType type, const Scalar<u64>& count) {
  AnyBuffer buffer = make_buffer(std::make_shared<Storage>(device_, scope_, std::nullopt), type, count);
  add({AllocCommand{buffer}});
  return buffer;
}

void Recorder::adopt(const std::shared_ptr<Storage>& storage) {
  const AnyBuffer stand_in = temporary(element_type_of<u8>(), storage->size_bytes);
  const std::lock_guard lock(mutex_);
  // The weak pointer keeps the address from being used again.
  adopted_[storage.get()] = {storage, Handles::storage(stand_in)};
}

AnyBuffer Recorder::stand_in_for(const AnyBuffer& buffer) {
  const Storage& storage = storage_of(buffer);
  const auto found = adopted_.find(&storage);
  if (found == adopted_.end()) return buffer;
  if (!found->second.is_used && !device_->scheduler.is_untouched(*storage.contents, storage.size_bytes)) {
    // Another stream has put something there for the recording to read, so the recording must keep it.
    adopted_.erase(found);
    return buffer;
  }
  found->second.is_used = true;
  return with_storage(buffer, found->second.stand_in);
}

void Recorder::add(Command command) {
  const std::lock_guard lock(mutex_);
  if (!scope_->is_open) throw Error(ErrorCode::invalid_state, "the recording ended while a command was being added");
  if (!adopted_.empty()) rebind_buffers(command, [&](const AnyBuffer& buffer) { return stand_in_for(buffer); });
  lists_.back().push_back(std::move(command));
}

std::vector<Command> Recorder::collect(FunctionRef<void()> body) {
  std::unique_lock lock(mutex_);
  if (lists_.size() > kMaxLoopDepth) {
    throw bad_argument("repeat", "the depth of nested loops", "at most " + std::to_string(kMaxLoopDepth), "more",
                       ErrorCode::too_large);
  }
  lists_.emplace_back();
  lock.unlock();
  const auto pop = [&] {
    lock.lock();
    std::vector<Command> commands = std::move(lists_.back());
    lists_.pop_back();
    return commands;
  };
  try {
    body();
  } catch (...) {
    for (Command& command : pop()) lists_.back().push_back(std::move(command));
    throw;
  }
  return pop();
}

void Recorder::doom(const Error& cause) {
  const std::lock_guard lock(mutex_);
  if (!doom_) doom_ = cause;
}

void Recorder::close() {
  if (!scope_->is_open.exchange(false)) return;
  std::unordered_map<const Storage*, std::shared_ptr<Storage>> survivors;
  for (const auto& [address, adopted] : adopted_) {
    if (auto real = adopted.real.lock()) survivors[adopted.stand_in.get()] = std::move(real);
  }
  if (survivors.empty()) return;
  for (Command& command : lists_.front()) {
    rebind_buffers(command, [&](const AnyBuffer& buffer) {
      const auto found = survivors.find(&storage_of(buffer));
      return found == survivors.end() ? buffer : with_storage(buffer, found->second);
    });
  }
}

std::shared_ptr<RecordingState> Recorder::finish(std::vector<Parameter> parameters) {
  const std::lock_guard lock(mutex_);
  close();
  if (doom_) throw Error(*doom_);
  return std::make_shared<RecordingState>(device_, std::move(parameters), lists_.front());
}

std::vector<Access> Recorder::outputs() {
  const std::lock_guard lock(mutex_);
  close();
  std::vector<Access> accesses;
  for (const Command& command : lists_.front()) append_accesses(command, accesses);
  return accesses;
}

}  // namespace reprise::detail
