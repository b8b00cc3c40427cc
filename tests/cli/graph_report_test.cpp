#include <gmock/gmock.h>

#include "cli/graph/report.hpp"
#include "support/scratch_folder.hpp"

namespace reprise::cli {
namespace {

std::string written(Subject subject, const Result& result, const ReportStyle& style = {}) {
  const std::vector<std::string> ids{"a", "=b", "c"};
  const auto graph = graph::Graph::from_edges(3, {{0, 1}, {2, 0}}, graph::Direction::directed, {}, ids);
  const test::ScratchFolder folder;
  Output output(folder.path() + "/result");
  write_report(output, {.graph = graph, .subject = subject, .parts = {{"test", result}}}, style, {});
  output.finish();
  return folder.read("result");
}

TEST(GraphReport, MissingValuesComeLastAndNodesAreWrittenAsIds) {
  const Result result{.columns = {{"hops", graph::Column(std::vector<u32>{0, 5, 2}, {false, true, true})},
                                  {"parent", graph::Column(std::vector<u32>{graph::kNone, 2, 1}), true}},
                      .order = Order::lowest_first};
  EXPECT_EQ(written(Subject::nodes, result), "node,hops,parent\nc,2,\"'=b\"\n\"'=b\",5,c\na,,\n");
  EXPECT_THAT(written(Subject::nodes, result, {.is_json = true}),
              testing::HasSubstr(R"({"node": "a", "hops": null, "parent": null})"));
}

TEST(GraphReport, RowsMayBeEdgesOrPairs) {
  const Result result{.columns = {{"flow", graph::Column(std::vector<f32>{0.5, 2})}}, .pairs = {{2, 2}, {0, 2}}};
  EXPECT_EQ(written(Subject::edges, result), "source,target,flow\na,\"'=b\",0.5\nc,a,2\n");
  EXPECT_EQ(written(Subject::pairs, result, {.top = 1}), "source,target,flow\nc,c,0.5\n");
}

TEST(GraphReport, ADocumentIsWrittenAsItIs) { EXPECT_EQ(written(Subject::nodes, {.document = "<svg/>"}), "<svg/>"); }

}  // namespace
}  // namespace reprise::cli
