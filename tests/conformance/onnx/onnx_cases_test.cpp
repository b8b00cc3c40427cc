// The published cases of ONNX's operators, by ONNX's own comparison. docs/onnx-cases.md says what is left out.

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <set>

#include "conformance/onnx/operators.hpp"
#include "ir/types.hpp"
#include "support/device_test.hpp"
#include "support/scratch_folder.hpp"

namespace reprise::test {
namespace {

constexpr const char* kArchive = "tensors/onnx-node-cases.tar.xz";
// Attention never stores its scores.
constexpr std::size_t kScoresOutput = 3;

std::vector<OnnxCase> read_cases() {
  const ScratchFolder folder;
  const std::string command =
      "tar -xJf \"$REPRISE_TEST_DATA\"/" + std::string(kArchive) + " -C '" + folder.path() + "'";
  // NOLINTNEXTLINE(bugprone-command-processor): the shell expands the user's path, so that it stays one word
  if (std::system(command.c_str()) != 0) throw std::runtime_error("failed: " + command);
  std::vector<OnnxCase> cases;
  for (const auto& entry : std::filesystem::directory_iterator(folder.path())) cases.push_back(read_case(entry));
  std::ranges::sort(cases, {}, &OnnxCase::name);
  return cases;
}

const std::vector<OnnxCase>& all_cases() {
  static const std::vector<OnnxCase> kCases = read_cases();
  return kCases;
}

bool uses_f64(const OnnxCase& each) {
  const auto is_f64 = [](const auto& entry) { return entry.second.type == ScalarType::f64; };
  return std::ranges::any_of(each.inputs, is_f64) || std::ranges::any_of(each.outputs, is_f64);
}

void expect_matches(const Tensor& result, const Array& expected) {
  ASSERT_EQ(to_string(result.shape()), to_string(expected.shape));
  ASSERT_EQ(ir::name_of(result.type()), ir::name_of(expected.type));
  Array actual = expected;
  std::ranges::fill(actual.bytes, '?');
  result.read_bytes(std::as_writable_bytes(std::span(actual.bytes)));
  for (std::size_t at = 0; at < expected.size(); ++at) {
    const long double ours = actual.at(at);
    const long double theirs = expected.at(at);
    const bool is_close = ir::is_float(expected.type) && std::isfinite(theirs) &&
                          std::abs(ours - theirs) <= 1e-7 + 1e-3 * std::abs(theirs);
    ASSERT_TRUE(ours == theirs || is_close || (std::isnan(ours) && std::isnan(theirs)))
        << "element " << at << " is " << ours << ", not " << theirs;
  }
}

class OnnxCases : public DeviceTest {
 protected:
  void SetUp() override {
    const char* folder = std::getenv("REPRISE_TEST_DATA");
    if (folder == nullptr || !std::filesystem::exists(std::filesystem::path(folder) / kArchive)) {
      const std::string reason = "REPRISE_TEST_DATA does not name a folder with " + std::string(kArchive);
      if (std::getenv("CI") != nullptr) FAIL() << reason;
      GTEST_SKIP() << reason;
    }
    DeviceTest::SetUp();
  }

  void expect_cases_pass(const Operators& operators, std::size_t count) const {
    std::size_t found = 0;
    for (const OnnxCase& each : all_cases()) {
      if (!operators.contains(each.op)) continue;
      SCOPED_TRACE(each.name);
      ++found;
      if (uses_f64(each) && !device().info().has_f64) continue;
      const auto run = [&] {
        const Outputs results = operators.at(each.op)(Node(stream(), each));
        for (const auto& [position, expected] : each.outputs) {
          if (each.op != "Attention" || position != kScoresOutput) expect_matches(results.at(position), expected);
        }
      };
      // As in NumPy, no elements have no greatest or least.
      if (each.name == "test_reduce_max_empty_set" || each.name == "test_reduce_min_empty_set") {
        EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {}, run));
      } else {
        EXPECT_NO_THROW(run());
      }
    }
    EXPECT_EQ(found, count);
  }
};

INSTANTIATE_TEST_SUITE_P(, OnnxCases, testing::ValuesIn(device_names()), name_of_instance);

TEST_P(OnnxCases, ElementwiseOperatorsGiveThePublishedResults) { expect_cases_pass(elementwise_operators(), 196); }
TEST_P(OnnxCases, ReducingOperatorsGiveThePublishedResults) { expect_cases_pass(reducing_operators(), 92); }
TEST_P(OnnxCases, IndexingOperatorsGiveThePublishedResults) { expect_cases_pass(indexing_operators(), 58); }
TEST_P(OnnxCases, LayersGiveThePublishedResults) { expect_cases_pass(layer_operators(), 97); }

TEST_P(OnnxCases, OnlyConvolutionsAndPoolingAreLeftOut) {
  std::set<std::string> left_out;
  for (const OnnxCase& each : all_cases()) left_out.insert(each.op);
  for (const Operators& family :
       {elementwise_operators(), reducing_operators(), indexing_operators(), layer_operators()}) {
    for (const auto& row : family) left_out.erase(row.first);
  }
  EXPECT_EQ(left_out, (std::set<std::string>{"AveragePool", "Conv", "ConvTranspose", "LpPool", "MaxPool"}));
}

}  // namespace
}  // namespace reprise::test
