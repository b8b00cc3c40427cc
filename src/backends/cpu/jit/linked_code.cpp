#include "backends/cpu/jit/linked_code.hpp"

#include <future>
#include <tuple>
#include <utility>
#include <vector>

namespace reprise::cpu {
namespace {

Error link_error(const std::string& words) {
  return {ErrorCode::compile_failed, "LLVM could not link the code: " + words};
}

/// The process's one ORC session. Every object has the same entry, so each goes into a library of its own.
class Linker {
 public:
  /// Never destroyed, since kernels may still be running when the process exits.
  static Linker& instance(const LlvmLibrary& library) {
    static auto* const linker = std::make_unique<Linker>(library).release();
    return *linker;
  }

  explicit Linker(const LlvmLibrary& library) : library_(library), api_(library.api) {
    llvm::JitBuilder* builder = api_.create_jit_builder();
    if (!library.uses_jitlink()) api_.set_layer_creator(builder, create_layer, this);
    check(api_.create_jit(&jit_, builder));
    // The cause of a failed lookup comes this way, and would otherwise be printed.
    api_.set_error_reporter(api_.session_of(jit_), note_cause, this);
  }

  std::pair<llvm::Dylib*, Entry> link(std::span<const std::byte> object) {
    const std::lock_guard lock(mutex_);
    llvm::Dylib* dylib = take_dylib();
    try {
      const auto* bytes = reinterpret_cast<const char*>(object.data());
      check(api_.add_object(jit_, dylib, api_.create_buffer(bytes, object.size(), "kernel")));
      return {dylib, find_entry(dylib)};
    } catch (...) {
      recycle(dylib);
      throw;
    }
  }

  void unlink(llvm::Dylib* dylib) {
    const std::lock_guard lock(mutex_);
    recycle(dylib);
  }

 private:
  struct Found {
    llvm::Failure* failure = nullptr;
    u64 address = 0;
  };

  static llvm::LinkingLayer* create_layer(void* context, llvm::Session* session, const char* /*triple*/) {
    return static_cast<Linker*>(context)->api_.create_runtime_dyld_layer(session);
  }

  static void note_cause(void* context, llvm::Failure* failure) {
    auto& self = *static_cast<Linker*>(context);
    self.cause_ = self.library_.take_text(failure);
  }

  static void note_found(llvm::Failure* failure, llvm::FoundSymbol* symbols, std::size_t /*count*/, void* promise) {
    static_cast<std::promise<Found>*>(promise)->set_value({failure, failure == nullptr ? symbols->address : 0});
  }

  void check(llvm::Failure* failure) {
    const std::string cause = std::exchange(cause_, {});
    if (failure == nullptr) return;
    const std::string words = library_.take_text(failure);
    throw link_error(cause.empty() ? words : cause);
  }

  llvm::Dylib* take_dylib() {
    if (!empty_dylibs_.empty()) {
      llvm::Dylib* dylib = empty_dylibs_.back();
      empty_dylibs_.pop_back();
      return dylib;
    }
    // So that `recycle`, which destructors call, need not allocate.
    if (empty_dylibs_.capacity() <= dylib_count_) empty_dylibs_.reserve(2 * dylib_count_ + 1);
    llvm::Generator* process_symbols = nullptr;
    check(api_.create_process_generator(&process_symbols, api_.global_prefix(jit_), nullptr, nullptr));
    llvm::Dylib* dylib = api_.create_dylib(api_.session_of(jit_), std::to_string(dylib_count_++).c_str());
    api_.add_generator(dylib, process_symbols);
    return dylib;
  }

  // The C API can empty a library, but not remove it.
  void recycle(llvm::Dylib* dylib) {
    if (llvm::Failure* failure = api_.clear_dylib(dylib)) {
      api_.dispose_failure_message(api_.consume_failure(failure));
    } else {
      empty_dylibs_.push_back(dylib);
    }
  }

  Entry find_entry(llvm::Dylib* dylib) {
    llvm::SearchPlace place{.dylib = dylib};
    llvm::WantedSymbol wanted{.name = api_.intern(jit_, kEntryName)};
    std::promise<Found> promise;
    api_.look_up(api_.session_of(jit_), llvm::LookupKind::at_link_time, &place, 1, &wanted, 1, note_found, &promise);
    const Found found = promise.get_future().get();
    check(found.failure);
    return reinterpret_cast<Entry>(found.address);
  }

  const LlvmLibrary& library_;
  const llvm::Api& api_;
  llvm::Jit* jit_ = nullptr;
  std::mutex mutex_;
  std::vector<llvm::Dylib*> empty_dylibs_;
  u64 dylib_count_ = 0;
  std::string cause_;
};

}  // namespace

LinkedCode::LinkedCode(const LlvmLibrary& library, std::span<const std::byte> object) : library_(library) {
  const auto use = library.hold_off_exit();
  if (!use) throw link_error("the process is exiting");
  std::tie(dylib_, entry_) = Linker::instance(library).link(object);
}

LinkedCode::~LinkedCode() {
  if (const auto use = library_.hold_off_exit()) Linker::instance(library_).unlink(dylib_);
}

}  // namespace reprise::cpu
