#include "backends/cpu/jit/compiler.hpp"

#include <fmt/core.h>

#include <span>

#include "base/process.hpp"

namespace reprise::cpu {
namespace {

// Raise it with any change here that alters the code.
constexpr u32 kCacheFormat = 1;

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

[[noreturn]] void fail(std::string_view stage, std::string_view words) {
  throw Error(ErrorCode::compile_failed, fmt::format("LLVM could not {}: {}", stage, words));
}

/// One module's way from text to object code, in a context of its own so that threads share nothing.
class Compilation {
 public:
  Compilation(const LlvmLibrary& library, const Processor& processor)
      : library_(library), api_(library.api), processor_(processor) {
    // Without a handler, an error ends the process and a warning is printed.
    api_.set_diagnostic_handler(context_.get(), note_diagnostic, this);
  }

  std::vector<std::byte> run(const std::string& text) {
    llvm::Module* module = parse(text);
    optimise(module);
    return emit(module);
  }

 private:
  static void note_diagnostic(llvm::Diagnostic* diagnostic, void* context) {
    auto& self = *static_cast<Compilation*>(context);
    if (self.api_.diagnostic_severity(diagnostic) != llvm::Severity::error || !self.first_error_.empty()) return;
    self.first_error_ = self.library_.take_text(self.api_.diagnostic_description(diagnostic));
  }

  llvm::TargetMachine* create_machine() const {
    llvm::Target* target = nullptr;
    char* message = nullptr;
    if (api_.target_from_triple(processor_.triple.c_str(), &target, &message) != 0) {
      fail("find its target", library_.take_text(message));
    }
    // RuntimeDyld maps code and constants apart. With large buffers in the process, they can then lie further from each
    // other than the small code model's 2 GiB.
    const bool is_small = library_.uses_jitlink();
    return api_.create_target_machine(target, processor_.triple.c_str(), processor_.name.c_str(),
                                      processor_.features.c_str(), llvm::OptimisationLevel::standard,
                                      is_small ? llvm::Relocation::position_independent : llvm::Relocation::fixed,
                                      is_small ? llvm::CodeModel::small : llvm::CodeModel::large);
  }

  llvm::Module* parse(const std::string& text) {
    llvm::Module* module = nullptr;
    char* message = nullptr;
    if (api_.parse(context_.get(), api_.create_buffer(text.data(), text.size(), "kernel"), &module, &message) != 0) {
      fail("read the module", library_.take_text(message));
    }
    api_.set_triple(module, processor_.triple.c_str());
    const Owned<llvm::DataLayout> layout(api_.create_data_layout(machine_.get()), api_.dispose_data_layout);
    api_.set_data_layout(module, layout.get());
    const bool is_valid = api_.verify(module, llvm::OnInvalid::return_status, &message) == 0;
    const std::string complaint = library_.take_text(message);
    if (!is_valid) fail("verify the module", complaint);
    return module;
  }

  void optimise(llvm::Module* module) {
    const Owned<llvm::PassOptions> options(api_.create_pass_options(), api_.dispose_pass_options);
    const std::string passes = pass_pipeline(library_.major);
    if (llvm::Failure* failure = api_.run_passes(module, passes.c_str(), machine_.get(), options.get())) {
      fail("optimise", library_.take_text(failure));
    }
  }

  std::vector<std::byte> emit(llvm::Module* module) {
    llvm::Buffer* buffer = nullptr;
    char* message = nullptr;
    if (api_.emit(machine_.get(), module, llvm::FileType::object, &message, &buffer) != 0) {
      fail("generate code", library_.take_text(message));
    }
    const Owned<llvm::Buffer> object(buffer, api_.dispose_buffer);
    if (!first_error_.empty()) fail("generate code", first_error_);
    const auto bytes = std::as_bytes(std::span(api_.buffer_start(buffer), api_.buffer_size(buffer)));
    return {bytes.begin(), bytes.end()};
  }

  const LlvmLibrary& library_;
  const llvm::Api& api_;
  const Processor& processor_;
  std::string first_error_;
  Owned<llvm::TargetMachine> machine_{create_machine(), api_.dispose_target_machine};
  Owned<llvm::Context> context_{api_.create_context(), api_.dispose_context};
};

std::vector<std::byte> compile_afresh(const LlvmLibrary& library, const Processor& processor, const std::string& text) {
  const auto use = library.hold_off_exit();
  if (!use) fail("compile", "the process is exiting");
  auto compilation = std::make_unique<Compilation>(library, processor);
  try {
    const FatalErrorsThrow while_compiling;
    std::vector<std::byte> object = compilation->run(text);
    library.note_first_compile();
    return object;
  } catch (const FatalErrorsThrow::Fatal& fatal) {
    detail::leave_to_the_system(compilation.release());
    fail("generate code", fatal.reason);
  }
}

}  // namespace

Compiler::Compiler(const LlvmLibrary& library, Processor processor, detail::DiskCache cache)
    : library_(library),
      processor_(std::move(processor)),
      cache_(std::move(cache)),
      key_prefix_(fmt::format("{}\nLLVM {}\n{}\n{}\n{}\n{}\n", kCacheFormat, library.version, processor_.triple,
                              processor_.name, processor_.features, pass_pipeline(library.major))) {}

std::vector<std::byte> Compiler::compile(const std::string& text) const {
  const std::string key = key_prefix_ + text;
  if (std::optional<std::vector<std::byte>> cached = cache_.load(key)) return std::move(*cached);
  std::vector<std::byte> object = compile_afresh(library_, processor_, text);
  cache_.store(key, object);
  return object;
}

}  // namespace reprise::cpu
