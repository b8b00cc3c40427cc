#include <expat.h>

#include <map>

#include "cli/command.hpp"

namespace reprise {
namespace {

using testing::Contains;

// What an XML parser finds in a picture.
struct Svg {
  explicit Svg(const std::string& text) {
    XML_Parser parser = XML_ParserCreate(nullptr);
    XML_SetUserData(parser, this);
    XML_SetElementHandler(parser, start, end);
    XML_SetCharacterDataHandler(parser, [](void* self, const char* letters, int count) {
      static_cast<Svg*>(self)->content.append(letters, count);
    });
    EXPECT_EQ(XML_Parse(parser, text.data(), static_cast<int>(text.size()), 1), XML_STATUS_OK) << text;
    XML_ParserFree(parser);
  }

  static void start(void* self, const char* name, const char** attributes) {
    Svg& svg = *static_cast<Svg*>(self);
    ++svg.elements[name];
    svg.content.clear();
    for (; *attributes != nullptr; attributes += 2) svg.last[attributes[0]] = attributes[1];
  }

  static void end(void* self, const char* name) {
    Svg& svg = *static_cast<Svg*>(self);
    if (std::string_view(name) == "title") svg.nodes[svg.content] = svg.last;
    if (std::string_view(name) == "text") svg.texts.push_back(svg.content);
  }

  [[nodiscard]] double radius(const std::string& id) const { return std::stod(nodes.at(id).at("r")); }
  [[nodiscard]] std::string colour(const std::string& id) const { return nodes.at(id).at("fill"); }

  std::map<std::string, int> elements;
  std::map<std::string, std::map<std::string, std::string>> nodes;
  std::vector<std::string> texts;
  std::map<std::string, std::string> last;
  std::string content;
};

class LayoutCommand : public Command {
 protected:
  LayoutCommand() {
    folder_.write("clubs.gml", R"(graph [ node [ id 1 club "red" degree 9 ] node [ id 2 club "red" degree 1 ]
        node [ id 3 club "blue" degree 5 ] node [ id 4 ] edge [ source 1 target 2 ] edge [ source 2 target 3 ] ])");
  }

  [[nodiscard]] Svg draw(const std::string& arguments) const {
    return Svg(run("reprise graph layout --steps 3 " + arguments).out);
  }
};

TEST_F(LayoutCommand, WritesCoordinatesThatASeedRepeats) {
  const std::string line = "reprise graph layout chain.txt --steps 3 ";
  EXPECT_THAT(run(line + "--pin 10=1.5,-2").out, StartsWith("node,x,y\n10,1.5,-2\n20,"));
  EXPECT_THAT(run(line + "--dimensions 3 --model spring-electrical --pin 30=1,2,3 --json").out,
              AllOf(HasSubstr(R"("steps": 3)"), HasSubstr(R"({"node": "30", "x": 1, "y": 2, "z": 3})")));
  EXPECT_EQ(run(line + "--seed 1").out, run(line + "--seed 1").out);
  EXPECT_NE(run(line + "--seed 1").out, run(line).out);
  EXPECT_THAT(run("reprise graph run degree,layout chain.txt --steps 1").out, StartsWith("node,degree,x,y\n20,2,"));
}

TEST_F(LayoutCommand, SizesAndColoursNodesByAlgorithmsWithTheirFlags) {
  const Svg ranked = draw("chain.txt --size pagerank --color degree");
  EXPECT_LT(ranked.radius("10"), ranked.radius("20"));
  EXPECT_EQ(ranked.colour("10"), ranked.colour("30"));
  EXPECT_NE(ranked.colour("10"), ranked.colour("20"));
  EXPECT_THAT(ranked.texts, AllOf(Contains("size: pagerank"), Contains("colour: degree"), Contains("30")));
  const Svg personal = draw("chain.txt --size pagerank.pagerank --personalize 10");
  EXPECT_GT(personal.radius("10"), personal.radius("20"));
}

TEST_F(LayoutCommand, GivesEachCommunityAColour) {
  folder_.write("pairs.txt", "a b\nb c\nc a\nx y\n");
  const Svg groups = draw("pairs.txt --colour label-propagation --size hits.authority");
  EXPECT_EQ(groups.colour("a"), groups.colour("c"));
  EXPECT_NE(groups.colour("a"), groups.colour("x"));
  EXPECT_THAT(groups.texts, Contains("size: authority"));
}

TEST_F(LayoutCommand, TakesAFilesColumnsAndLeavesMissingValuesPlain) {
  const Svg clubs = draw("clubs.gml --size column:degree --colour club --label club --labels 1 --max-edges 1");
  EXPECT_GT(clubs.radius("1"), clubs.radius("3"));
  EXPECT_EQ(clubs.radius("4"), clubs.radius("2"));
  EXPECT_EQ(clubs.colour("1"), clubs.colour("2"));
  EXPECT_NE(clubs.colour("1"), clubs.colour("3"));
  EXPECT_EQ(clubs.colour("4"), "#b4b8be");
  EXPECT_EQ(clubs.texts,
            (std::vector<std::string>{"red", "1 of 2 edges", "size: degree", "colour: club", "red (2)", "blue (1)"}));
}

TEST_F(LayoutCommand, NamesStayText) {
  folder_.write("odd.csv", "source,target\n</title><script>a</script>,&amp;]]>\nbell\a,\xEF\xBF\xBF\n");
  EXPECT_EQ(run("reprise graph layout odd.csv --steps 1 --output odd.SVG").code, 0);
  const Svg odd(folder_.read("odd.SVG"));
  EXPECT_FALSE(odd.elements.contains("script"));
  for (const char* id : {"</title><script>a</script>", "&amp;]]>", "bell\\x07", R"(\xef\xbf\xbf)"}) {
    EXPECT_TRUE(odd.nodes.contains(id)) << id;
  }
  folder_.write("none.gml", "graph [ ]");
  EXPECT_TRUE(draw("none.gml --size degree --colour degree").nodes.empty());
}

TEST_F(LayoutCommand, RefusesWhatItCannotDraw) {
  const std::string line = "reprise graph layout clubs.gml ";
  expect_failure(line + "--size rank", 2, "a node column of the file (club, degree), received \"rank\"");
  expect_failure(line + "--size club", 2, "--size: expected numbers");
  expect_failure(line + "--size degree.in", 2, "a column of that result (degree)");
  expect_failure(line + "--damping 0.5", 2, "only flags of layout");
  expect_failure(line + "--svg --json", 2, "a picture is no table");
  expect_failure("reprise graph run degree,layout clubs.gml --output a.svg", 2, "a picture is no table");
  expect_failure(line + "--size degree --output a.csv", 2, "the name of an SVG");
  expect_failure(line + "--pin 1=2", 2, "ID=X,Y");
  expect_failure(line + "--pin 1=2,3,4", 2, "ID=X,Y");
  expect_failure(line + "--pin 7=2,3", 2, "--pin: expected the id of a node");
}

}  // namespace
}  // namespace reprise
