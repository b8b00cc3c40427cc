#pragma once

// The part of LLVM's C API that this back end calls. It is declared here, so that building needs no LLVM.

#include <reprise/types.hpp>

#include <cstddef>

namespace reprise::cpu::llvm {

struct Buffer;
struct Context;
struct DataLayout;
struct Diagnostic;
struct Dylib;
struct Failure;
struct Generator;
struct Jit;
struct JitBuilder;
struct LinkingLayer;
struct Module;
struct Name;
struct PassOptions;
struct Session;
struct Target;
struct TargetMachine;

using Bool = int;

enum class OptimisationLevel : int { standard = 2 };
enum class Relocation : int { fixed = 1, position_independent = 2 };
enum class CodeModel : int { small = 3, large = 6 };
enum class FileType : int { object = 1 };
enum class Severity : int { error = 0 };
enum class OnInvalid : int { return_status = 2 };
enum class LookupKind : int { at_link_time = 0 };

struct SearchPlace {
  Dylib* dylib = nullptr;
  int matches_hidden_symbols = 0;
};

struct WantedSymbol {
  Name* name = nullptr;
  int is_optional = 0;
};

struct FoundSymbol {
  Name* name = nullptr;
  u64 address = 0;
  u8 generic_flags = 0;
  u8 target_flags = 0;
};

struct Api {
  void (*dispose_message)(char*);
  char* (*consume_failure)(Failure*);
  void (*dispose_failure_message)(char*);
  void (*install_fatal_error_handler)(void (*)(const char*));

  char* (*default_triple)();
  char* (*host_cpu_name)();
  char* (*host_cpu_features)();
  Bool (*target_from_triple)(const char*, Target**, char** message);
  TargetMachine* (*create_target_machine)(Target*, const char* triple, const char* cpu, const char* features,
                                          OptimisationLevel, Relocation, CodeModel);
  void (*dispose_target_machine)(TargetMachine*);
  DataLayout* (*create_data_layout)(TargetMachine*);
  void (*dispose_data_layout)(DataLayout*);

  Buffer* (*create_buffer)(const char* bytes, std::size_t size, const char* name);
  const char* (*buffer_start)(Buffer*);
  std::size_t (*buffer_size)(Buffer*);
  void (*dispose_buffer)(Buffer*);

  Context* (*create_context)();
  /// Disposes of its modules too.
  void (*dispose_context)(Context*);
  void (*set_diagnostic_handler)(Context*, void (*)(Diagnostic*, void*), void*);
  Severity (*diagnostic_severity)(Diagnostic*);
  char* (*diagnostic_description)(Diagnostic*);
  /// Takes the buffer.
  Bool (*parse)(Context*, Buffer*, Module**, char** message);
  Bool (*verify)(Module*, OnInvalid, char** message);
  void (*set_triple)(Module*, const char*);
  void (*set_data_layout)(Module*, DataLayout*);
  PassOptions* (*create_pass_options)();
  void (*dispose_pass_options)(PassOptions*);
  Failure* (*run_passes)(Module*, const char* pipeline, TargetMachine*, PassOptions*);
  Bool (*emit)(TargetMachine*, Module*, FileType, char** message, Buffer**);

  JitBuilder* (*create_jit_builder)();
  void (*set_layer_creator)(JitBuilder*, LinkingLayer* (*)(void*, Session*, const char* triple), void*);
  LinkingLayer* (*create_runtime_dyld_layer)(Session*);
  /// Takes the builder.
  Failure* (*create_jit)(Jit**, JitBuilder*);
  Session* (*session_of)(Jit*);
  char (*global_prefix)(Jit*);
  Name* (*intern)(Jit*, const char*);
  void (*set_error_reporter)(Session*, void (*)(void*, Failure*), void*);
  Dylib* (*create_dylib)(Session*, const char* name);
  Failure* (*create_process_generator)(Generator**, char global_prefix, void* filter, void* filter_context);
  /// Takes the generator.
  void (*add_generator)(Dylib*, Generator*);
  /// Takes the buffer.
  Failure* (*add_object)(Jit*, Dylib*, Buffer*);
  /// Takes the names.
  void (*look_up)(Session*, LookupKind, SearchPlace*, std::size_t, WantedSymbol*, std::size_t,
                  void (*)(Failure*, FoundSymbol*, std::size_t, void*), void*);
  Failure* (*clear_dylib)(Dylib*);
};

}  // namespace reprise::cpu::llvm
