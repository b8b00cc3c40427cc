#include "cli/command.hpp"

namespace reprise {
namespace {

TEST_F(Command, DevicesListsEveryBackEndAsPresentOrMissing) {
  EXPECT_THAT(run("reprise devices").out, AllOf(HasSubstr("reference"), HasSubstr("cuda"), HasSubstr("vulkan")));
  EXPECT_THAT(run("reprise devices --json").out,
              AllOf(StartsWith("{"), HasSubstr(R"("name": "reference")"), HasSubstr(R"("missing": [)")));
}

TEST_F(Command, WithoutAGpuTheCpuComesFirstAndWithoutLlvmTheInterpreter) {
  const std::string no_gpu = "env -u REPRISE_DEVICE CUDA_VISIBLE_DEVICES= VK_ICD_FILENAMES=none VK_DRIVER_FILES=none ";
  const std::string bench = " reprise bench sum";
  EXPECT_THAT(run(no_gpu + "REPRISE_LLVM=./absent.so" + bench).out, StartsWith("reference "));
  if (run("reprise devices | grep '^cpu  *not available'").code == 0 && std::getenv("CI") == nullptr) {
    GTEST_SKIP() << "there is no libLLVM";
  }
  EXPECT_THAT(run(no_gpu + bench).out, StartsWith("cpu "));
  EXPECT_THAT(run(no_gpu + "reprise devices").out, StartsWith("cpu "));
  expect_failure(no_gpu + "REPRISE_CPU_THREADS=many" + bench, 2, "REPRISE_CPU_THREADS");
}

TEST_F(Command, AMissingOrWrongLlvmIsNamedWithWhatToInstall) {
  EXPECT_THAT(run("REPRISE_LLVM=./absent.so reprise devices").out,
              AllOf(HasSubstr("absent.so"), HasSubstr("install libLLVM 15 or later")));
  expect_failure("REPRISE_LLVM=libm.so.6 reprise bench sum --device cpu", 1, "is not libLLVM 15 or later");
}

TEST_F(Command, APipeGetsEveryNodeAsCsvHighestFirstAtFullPrecision) {
  const Outcome outcome = run("printf 'a b\\nb c\\nc a\\n' | reprise graph pagerank -");
  EXPECT_EQ(outcome.out, "node,pagerank\na,0.33333334\nb,0.33333334\nc,0.33333334\n");
  EXPECT_EQ(outcome.error, "");
  EXPECT_EQ(outcome.code, 0);
  EXPECT_EQ(run("reprise graph pagerank chain.txt | cut -d, -f1").out, "node\n30\n20\n10\n");
}

TEST_F(Command, EachOptionHasItsEffect) {
  EXPECT_EQ(run("reprise graph pagerank chain.txt --top 2 | cut -d, -f1").out, "node\n30\n20\n");
  EXPECT_EQ(run("reprise graph pagerank chain.txt --top 9 | cut -d, -f1").out, "node\n30\n20\n10\n");
  EXPECT_THAT(run("reprise graph pagerank chain.txt --undirected").out, StartsWith("node,pagerank\n20,0.48648"));
  EXPECT_THAT(run("reprise graph pagerank chain.txt --damping 0.5 --iterations 1").out, HasSubstr("10,0.222222"));
  EXPECT_THAT(run("reprise graph pagerank chain.txt --damping 0.5 --tolerance 1").out, HasSubstr("10,0.222222"));
  EXPECT_EQ(run("REPRISE_DEVICE=none reprise graph pagerank chain.txt --device reference").code, 0);
}

TEST_F(Command, NodeNamesStayTextInASpreadsheet) {
  folder_.write("names.txt", "-5 =1+1\n@x -A1\na,b say\"hi\n+3 -2+3\n");
  EXPECT_EQ(run("reprise graph pagerank names.txt --iterations 0").out, R"(node,pagerank
-5,0.125
"'=1+1",0.125
"'@x",0.125
"'-A1",0.125
"a,b",0.125
"say""hi",0.125
+3,0.125
"'-2+3",0.125
)");
}

TEST_F(Command, ATerminalGetsATableOfTheTopNodes) {
  write_ring(20);
  EXPECT_THAT(on_a_terminal("reprise graph pagerank ring.txt"),
              AllOf(HasSubstr("20 nodes, 20 directed edges"), HasSubstr("10  9     0.05"), Not(HasSubstr("11  "))));
  EXPECT_THAT(on_a_terminal("reprise graph pagerank ring.txt --top 12"), HasSubstr("12  11  "));
}

TEST_F(Command, ControlCharactersNeverReachATerminal) {
  folder_.write("names.txt", "a\x1B[2J é\xC2\x9B\xFF\n");
  EXPECT_THAT(on_a_terminal("reprise graph pagerank names.txt"),
              AllOf(HasSubstr("a\\x1b[2J"), HasSubstr("é\\xc2\\x9b\\xff")));
  expect_failure("printf '\\033[2J' | reprise graph pagerank -", 2, "\\x1b[2J");
}

TEST_F(Command, AnOutputFileKeepsItsModeAndItsLinks) {
  const std::string csv = run("reprise graph pagerank chain.txt").out;
  const std::string linked = "echo old >r.csv; chmod 660 r.csv; ln -s r.csv link; umask 022; ";
  EXPECT_EQ(run(linked + "reprise graph pagerank chain.txt --output link").out, "");
  EXPECT_EQ(folder_.read("r.csv"), csv);
  EXPECT_THAT(run("ls -l r.csv").out, StartsWith("-rw-rw----"));
  EXPECT_EQ(run("reprise graph pagerank chain.txt --output /dev/stdout | cat").out, csv);
}

TEST_F(Command, AnOutputThatNamesADescriptorAddsToWhatTheShellOpened) {
  const std::string line = "reprise graph info chain.txt";
  const std::string csv = run(line).out;
  folder_.write("log", "old\n");
  EXPECT_EQ(run(line + " --output /dev/stdout >>log && " + line + " --output /dev/fd/7 7>>log").code, 0);
  EXPECT_EQ(folder_.read("log"), "old\n" + csv + csv);
  expect_failure(line + " --output /dev/fd/7 7>&-", 2, "/dev/fd/7: cannot write");
}

TEST_F(Command, AFailureLeavesTheOutputFileAsItWas) {
  write_ring(500);
  folder_.write("r.csv", "old");
  expect_failure("reprise graph pagerank none.txt --output r.csv", 2, "none.txt");
  expect_failure("ulimit -f 1; reprise graph pagerank ring.txt --output r.csv", 1, "r.csv: cannot write");
  EXPECT_EQ(folder_.read("r.csv"), "old");
  EXPECT_THAT(run("ls -A").out, Not(HasSubstr(".reprise")));
}

TEST_F(Command, AFullDiskOrAClosedPipeIsReported) {
  expect_failure("reprise graph pagerank chain.txt >/dev/full", 1, "No space left");
  // The input comes only once the reader of the output has gone.
  const Outcome outcome =
      run("mkfifo gone; (cat gone chain.txt | reprise graph pagerank -; echo $? >&2) | (exec <&-; : >gone)");
  EXPECT_EQ(outcome.error, "reprise: standard output: cannot write: Broken pipe\n1\n");
}

TEST_F(Command, BadNumbersAreRefusedByName) {
  for (const std::string option :
       {"--top 0", "--top -1", "--top 1.5", "--top 4294967296", "--damping 1.01", "--damping nan", "--damping 0,5",
        "--tolerance 0", "--tolerance inf", "--iterations -1", "--iterations 1e3"}) {
    expect_failure("reprise graph pagerank chain.txt " + option, 2, option.substr(0, option.find(' ')) + ": expected");
  }
}

TEST_F(Command, BadUsageAndBadFilesExitWithTwo) {
  expect_failure("reprise", 2, "--help");
  expect_failure("reprise graph pagernak chain.txt", 2, "pagernak");
  expect_failure("reprise graph pagerank", 2, "FILE");
  expect_failure("reprise graph pagerank chain.txt --device abacus", 2, "abacus");
  expect_failure("reprise graph pagerank chain.txt --output none/r.csv", 2, "none/r.csv");
  expect_failure("reprise graph pagerank -", 2, "empty");
  expect_failure("printf '1 2\\n3\\n' | reprise graph pagerank -", 2, "standard input:2: ");
  expect_failure("reprise bench nothing", 2, "pagerank-14");
}

TEST_F(Command, NotConvergingExitsWithThree) {
  expect_failure("reprise graph pagerank chain.txt --undirected --damping 1", 3, "1500 iterations");
}

TEST_F(Command, BenchGivesNamedFiguresWithUnits) {
  EXPECT_THAT(run("reprise bench reduce --json").out,
              AllOf(StartsWith("{"), HasSubstr(R"("name": "reduce.sum_f32")"), HasSubstr(R"("unit": "GB/s")")));
}

TEST_F(Command, TheBenchmarksOfSortsScansAndDecodingGiveRightResults) {
  const Outcome outcome = run("reprise bench scan sort decode-135m");
  EXPECT_EQ(outcome.code, 0) << outcome.error;
  EXPECT_THAT(outcome.out, HasSubstr("decode-135m.first_token"));
}

TEST_F(Command, TheCommonLoopsGiveRightResults) {
  const Outcome outcome = run("reprise bench saxpy stencil sum histogram exp-tanh mandelbrot");
  EXPECT_EQ(outcome.code, 0) << outcome.error;
  EXPECT_THAT(outcome.out, HasSubstr("mandelbrot.kernel"));
}

TEST_F(Command, CheckedModeGivesTheSameRanks) {
  const Outcome checked = run("reprise graph pagerank chain.txt --checked");
  EXPECT_EQ(checked.code, 0);
  EXPECT_EQ(checked.out, run("reprise graph pagerank chain.txt").out);
}

TEST_F(Command, TheCostOfChecksIsNotMeasuredOnACheckedDevice) {
  EXPECT_THAT(run("reprise bench bounds").out, AllOf(HasSubstr("streaming_off"), HasSubstr("pagerank_checked")));
  expect_failure("reprise bench bounds --json --checked", 2, "without --checked");
}

TEST_F(Command, HelpAndVersionSucceed) {
  EXPECT_THAT(run("reprise graph pagerank --help").out, HasSubstr("--tolerance"));
  EXPECT_THAT(run("reprise --version").out, StartsWith("reprise "));
}

}  // namespace
}  // namespace reprise
