#include "backends/cpu/jit/llvm_library.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <variant>
#include <vector>

#include "base/process.hpp"
#include "base/shared_library.hpp"

namespace reprise::cpu {
namespace {

using detail::SharedLibrary;

constexpr const char* kVariable = "REPRISE_LLVM";
constexpr u32 kNewestTestedMajor = 22;
constexpr u32 kNewestSoughtMajor = 30;

#if defined(__x86_64__)
constexpr std::string_view kArchitecture = "X86";
#elif defined(__aarch64__)
constexpr std::string_view kArchitecture = "AArch64";
#else
constexpr std::string_view kArchitecture;
#endif

thread_local bool fatal_errors_throw = false;

// The handler is the whole process's, so for others who use the same library it does what LLVM would have done.
void on_fatal_error(const char* reason) {
  if (fatal_errors_throw) throw FatalErrorsThrow::Fatal{reason};
  std::fprintf(stderr, "LLVM ERROR: %s\n", reason);
}

Error unusable(std::string reason) { return {ErrorCode::unsupported, std::move(reason)}; }

// Newer versions know newer processors, but one that was never tested comes only after those that were.
std::vector<std::string> usual_names() {
  std::vector<std::string> names;
  const auto add = [&](u32 major) {
    names.push_back(fmt::format("libLLVM.so.{}.1", major));
    names.push_back(fmt::format("libLLVM-{}.so.1", major));
    names.push_back(fmt::format("libLLVM-{}.so", major));
  };
  for (u32 major = kNewestTestedMajor; major >= LlvmLibrary::kOldestMajor; --major) add(major);
  for (u32 major = kNewestTestedMajor + 1; major <= kNewestSoughtMajor; ++major) add(major);
  return names;
}

SharedLibrary open_library() {
  const char* named = std::getenv(kVariable);
  const bool is_named = named != nullptr && *named != '\0';
  std::string reason;
  if (const auto library = SharedLibrary::open(is_named ? std::vector<std::string>{named} : usual_names(), reason)) {
    return *library;
  }
  throw unusable(is_named ? fmt::format("{} names a library that does not load: {}", kVariable, reason)
                          : fmt::format("libLLVM {} or later was not found", LlvmLibrary::kOldestMajor));
}

template <class Function>
void resolve(const SharedLibrary& library, Function& function, const std::string& symbol) {
  function = library.find<Function>(symbol.c_str());
  if (function != nullptr) return;
  throw unusable(
      fmt::format("the library that was loaded has no {}, so it is not libLLVM {} or later for this processor", symbol,
                  LlvmLibrary::kOldestMajor));
}

llvm::Api bind_api(const SharedLibrary& library) {
  llvm::Api api{};
  const auto need = [&](auto& function, const char* name) { resolve(library, function, std::string("LLVM") + name); };
  // This one came with version 15. Older versions have the rest, and crash on our modules.
  need(api.look_up, "OrcExecutionSessionLookup");
  need(api.dispose_message, "DisposeMessage");
  need(api.consume_failure, "GetErrorMessage");
  need(api.dispose_failure_message, "DisposeErrorMessage");
  need(api.install_fatal_error_handler, "InstallFatalErrorHandler");
  need(api.default_triple, "GetDefaultTargetTriple");
  need(api.host_cpu_name, "GetHostCPUName");
  need(api.host_cpu_features, "GetHostCPUFeatures");
  need(api.target_from_triple, "GetTargetFromTriple");
  need(api.create_target_machine, "CreateTargetMachine");
  need(api.dispose_target_machine, "DisposeTargetMachine");
  need(api.create_data_layout, "CreateTargetDataLayout");
  need(api.dispose_data_layout, "DisposeTargetData");
  need(api.create_buffer, "CreateMemoryBufferWithMemoryRangeCopy");
  need(api.buffer_start, "GetBufferStart");
  need(api.buffer_size, "GetBufferSize");
  need(api.dispose_buffer, "DisposeMemoryBuffer");
  need(api.create_context, "ContextCreate");
  need(api.dispose_context, "ContextDispose");
  need(api.set_diagnostic_handler, "ContextSetDiagnosticHandler");
  need(api.diagnostic_severity, "GetDiagInfoSeverity");
  need(api.diagnostic_description, "GetDiagInfoDescription");
  need(api.parse, "ParseIRInContext");
  need(api.verify, "VerifyModule");
  need(api.set_triple, "SetTarget");
  need(api.set_data_layout, "SetModuleDataLayout");
  need(api.create_pass_options, "CreatePassBuilderOptions");
  need(api.dispose_pass_options, "DisposePassBuilderOptions");
  need(api.run_passes, "RunPasses");
  need(api.emit, "TargetMachineEmitToMemoryBuffer");
  need(api.create_jit_builder, "OrcCreateLLJITBuilder");
  need(api.set_layer_creator, "OrcLLJITBuilderSetObjectLinkingLayerCreator");
  need(api.create_runtime_dyld_layer, "OrcCreateRTDyldObjectLinkingLayerWithSectionMemoryManager");
  need(api.create_jit, "OrcCreateLLJIT");
  need(api.session_of, "OrcLLJITGetExecutionSession");
  need(api.global_prefix, "OrcLLJITGetGlobalPrefix");
  need(api.intern, "OrcLLJITMangleAndIntern");
  need(api.set_error_reporter, "OrcExecutionSessionSetErrorReporter");
  need(api.create_dylib, "OrcExecutionSessionCreateBareJITDylib");
  need(api.create_process_generator, "OrcCreateDynamicLibrarySearchGeneratorForProcess");
  need(api.add_generator, "OrcJITDylibAddGenerator");
  need(api.add_object, "OrcLLJITAddObjectFile");
  need(api.clear_dylib, "OrcJITDylibClear");
  return api;
}

void find_version(const SharedLibrary& shared, LlvmLibrary& library) {
  // Version 16 was the first to say.
  if (const auto get_version = shared.find<void (*)(unsigned*, unsigned*, unsigned*)>("LLVMGetVersion")) {
    unsigned minor = 0;
    unsigned patch = 0;
    get_version(&library.major, &minor, &patch);
    library.version = fmt::format("{}.{}.{}", library.major, minor, patch);
  } else {
    library.major = LlvmLibrary::kOldestMajor;
    library.version = std::to_string(library.major);
  }
}

void register_target(const SharedLibrary& shared) {
  for (const char* part : {"TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"}) {
    void (*initialise)() = nullptr;
    resolve(shared, initialise, fmt::format("LLVMInitialize{}{}", kArchitecture, part));
    initialise();
  }
}

}  // namespace

const LlvmLibrary& LlvmLibrary::load() {
  using Outcome = std::variant<LlvmLibrary, Error>;
  static const Outcome* const kOutcome = [] {
    auto outcome = std::make_unique<Outcome>();
    try {
      if (kArchitecture.empty()) throw unusable("this processor is neither x86-64 nor AArch64");
      auto& library = std::get<LlvmLibrary>(*outcome);
      const SharedLibrary shared = open_library();
      library.api = bind_api(shared);
      find_version(shared, library);
      register_target(shared);
      library.api.install_fatal_error_handler(on_fatal_error);
      watch_exit();
    } catch (const Error& error) {
      outcome->emplace<Error>(error);
    }
    return outcome.release();
  }();
  if (const Error* error = std::get_if<Error>(kOutcome)) throw Error(*error);
  return std::get<LlvmLibrary>(*kOutcome);
}

// Exit handlers run last in, first out: first the flag that stops new calls, then this wait, then LLVM's own.
void LlvmLibrary::watch_exit() {
  std::atexit([] {
    if (!detail::is_forked()) const std::unique_lock wait_for_users(load().in_use_);
  });
  detail::watch_process();
}

void LlvmLibrary::note_first_compile() const { std::call_once(first_compile_, watch_exit); }

std::shared_lock<std::shared_mutex> LlvmLibrary::hold_off_exit() const {
  if (detail::is_forked() || detail::is_exiting()) return {};
  std::shared_lock lock(in_use_);
  if (detail::is_exiting()) lock.unlock();
  return lock;
}

std::string LlvmLibrary::take_text(char* message) const {
  const std::unique_ptr<char, void (*)(char*)> owned(message, api.dispose_message);
  return message != nullptr ? message : "";
}

std::string LlvmLibrary::take_text(llvm::Failure* failure) const {
  return std::unique_ptr<char, void (*)(char*)>(api.consume_failure(failure), api.dispose_failure_message).get();
}

FatalErrorsThrow::FatalErrorsThrow() { fatal_errors_throw = true; }
FatalErrorsThrow::~FatalErrorsThrow() { fatal_errors_throw = false; }

}  // namespace reprise::cpu
