#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

#include "backends/cpu/jit/compiler.hpp"
#include "backends/cpu/jit/linked_code.hpp"
#include "support/device_test.hpp"
#include "support/scratch_folder.hpp"

namespace reprise::test {
namespace {

using cpu::InstructionSet;
using cpu::LinkedCode;
using cpu::LlvmLibrary;

/// An entry that stores `%result`, which `body` computes from `%first`.
std::string module_with(std::string_view body, std::string_view declarations = "") {
  return fmt::format(
      "{}\ndefine void @{}(ptr %arguments, ptr %frame, i64 %first, i64 %end, ptr %scratch) {{\n{}\n"
      "store i64 %result, ptr %scratch\nret void\n}}\n",
      declarations, cpu::kEntryName, body);
}

std::string adding(u64 amount) { return module_with(fmt::format("%result = add i64 %first, {}", amount)); }

u64 call(const LinkedCode& code, u64 first) {
  u64 result = 0;
  code.entry()(nullptr, nullptr, first, 0, &result);
  return result;
}

u64 executable_bytes() {
  u64 total = 0;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find(" r-xp ") == std::string::npos) continue;
    total += std::stoull(line.substr(line.find('-') + 1), nullptr, 16) - std::stoull(line, nullptr, 16);
  }
  return total;
}

class Jit : public testing::Test {
 protected:
  void SetUp() override {
    try {
      (void)library();
    } catch (const Error& error) {
      if (std::getenv("CI") != nullptr) throw;
      GTEST_SKIP() << error.what();
    }
  }

  static const LlvmLibrary& library() { return LlvmLibrary::load(); }
  static std::vector<std::byte> compile(const std::string& text) {
    return cpu::Compiler(library(), cpu::host_processor(library()), {"", 0}).compile(text);
  }
  static LinkedCode load(const std::string& text) { return {library(), compile(text)}; }
};

TEST_F(Jit, ModulesWithTheSameEntryLiveSideBySide) {
  const LinkedCode one = load(adding(1));
  const LinkedCode two = load(adding(2));
  EXPECT_EQ(call(one, 40), 41);
  EXPECT_EQ(call(two, 40), 42);
}

TEST_F(Jit, CodeReachesItsConstantsAndTheProcesssFunctions) {
  const LinkedCode code =
      load(module_with("%real = uitofp i64 %first to double\n%scaled = fmul double %real, 2.5\n"
                       "%rest = call double @fmod(double %scaled, double 7.25)\n%result = bitcast double %rest to i64",
                       "declare double @fmod(double, double)"));
  EXPECT_EQ(std::bit_cast<f64>(call(code, 4)), 2.75);
}

TEST_F(Jit, DroppedCodeIsUnmapped) {
  const std::vector<std::byte> object = compile(adding(1));
  EXPECT_EQ(call(LinkedCode(library(), object), 0), 1);
  const u64 before = executable_bytes();
  for (u64 turn = 0; turn < 200; ++turn) ASSERT_EQ(call(LinkedCode(library(), object), turn), turn + 1);
  EXPECT_EQ(executable_bytes(), before);
}

TEST_F(Jit, ThreadsCompileAndLinkAtOnce) {
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (u64 thread = 0; thread < 4; ++thread) {
    threads.emplace_back([thread] {
      for (u64 turn = 0; turn < 4; ++turn) EXPECT_EQ(call(load(adding(10 * thread + turn)), 0), 10 * thread + turn);
    });
  }
}

TEST_F(Jit, EveryStageFailsWithAnErrorAndLeavesTheJitWorking) {
  const auto fails = [](std::string_view words, const std::string& text) {
    return fails_with(ErrorCode::compile_failed, {words}, [&] { load(text); });
  };
  EXPECT_TRUE(fails("read the module", "define nonsense"));
  EXPECT_TRUE(fails("verify", module_with("%result = add i64 %later, 1\n%later = add i64 %first, 1")));
  EXPECT_TRUE(fails("generate code", module_with("%result = call i64 asm \"no_such_instruction\", \"=r\"()")));
  // LLVM would end the process here.
  EXPECT_TRUE(
      fails("Cannot select", module_with("%result = call i64 @llvm.ppc.darn()", "declare i64 @llvm.ppc.darn()")));
  EXPECT_TRUE(fails("is_nowhere", module_with("%result = call i64 @is_nowhere()", "declare i64 @is_nowhere()")));
  EXPECT_TRUE(fails(cpu::kEntryName, "define void @other() {\nret void\n}"));
  EXPECT_EQ(call(load(adding(1)), 1), 2);
}

TEST_F(Jit, TheCacheIsKeyedByTheTextAndTheProcessorsFeatures) {
  const ScratchFolder folder;
  const detail::DiskCache cache(folder.path(), u64{1} << 20U);
  const auto entries = [&] {
    return std::ranges::count_if(std::filesystem::recursive_directory_iterator(folder.path()),
                                 [](const auto& entry) { return entry.is_regular_file() && entry.file_size() > 100; });
  };
  cpu::Processor processor = cpu::host_processor(library());
  const auto run = [&](u64 amount) {
    return call(LinkedCode(library(), cpu::Compiler(library(), processor, cache).compile(adding(amount))), 0);
  };
  EXPECT_EQ(run(1), 1);
  EXPECT_EQ(run(1), 1);
  EXPECT_EQ(entries(), 1);
  EXPECT_EQ(run(2), 2);
  EXPECT_EQ(entries(), 2);
  processor.features += ",-aes";
  EXPECT_EQ(run(1), 1);
  EXPECT_EQ(entries(), 3);
}

TEST_F(Jit, ExitWhileAnotherThreadCompilesIsClean) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto exit_amid_compiles = [] {
    static std::atomic<u64> compiled = 0;
    std::thread([] {
      try {
        while (true) compiled += call(load(adding(1)), 0);
      } catch (const Error& error) {
        if (std::string_view(error.what()).find("exiting") == std::string_view::npos) std::abort();
      }
    }).detach();
    while (compiled < 3) std::this_thread::yield();
    std::exit(0);  // NOLINT(concurrency-mt-unsafe): that is the case under test
  };
  EXPECT_EXIT(exit_amid_compiles(), testing::ExitedWithCode(0), "");
}

TEST(Processor, TheWidestWholeInstructionSetIsChosenUnlessMasked) {
  const std::string avx2 = "+sse2,+avx,+avx2,+fma,+f16c";
  const std::string avx512 = avx2 + ",+avx512f,+avx512dq,+avx512bw,+avx512vl";
  const auto processor = [](const std::string& features, std::string_view without = "") {
    return cpu::x86_processor("x86_64", "generic", features, without);
  };
  EXPECT_EQ(processor(avx512).instructions, InstructionSet::avx512);
  EXPECT_EQ(processor(avx2 + ",+avx512f,-avx512bw").instructions, InstructionSet::avx2);
  EXPECT_EQ(processor("+sse2,+avx,+avx2,-fma,+fma4,+f16c").instructions, InstructionSet::sse);
  EXPECT_EQ(processor(avx512, "avx512").instructions, InstructionSet::avx2);
  EXPECT_EQ(processor(avx512, "avx512").features, avx512 + ",-avx512f");
  EXPECT_EQ(processor(avx512, "avx2,avx512").instructions, InstructionSet::sse);
  EXPECT_TRUE(
      fails_with(ErrorCode::invalid_argument, {"REPRISE_CPU_WITHOUT", "\"mmx\""}, [&] { processor(avx512, "mmx"); }));
}

}  // namespace
}  // namespace reprise::test
