// What any format may go through on its way to the reader.

#include <zlib.h>
#include <zstd.h>

#include <algorithm>

#include "graph/io/reading.hpp"
#include "graph/io/samples.hpp"
#include "support/scratch_folder.hpp"

namespace reprise::graph {
namespace {

using namespace std::string_view_literals;
using test::fails_with;

std::string gzip(std::string_view text) {
  const test::ScratchFolder folder;
  gzFile file = gzopen((folder.path() + "/packed").c_str(), "wb");
  gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
  gzclose(file);
  return folder.read("packed");
}

std::string zstd(std::string_view text) {
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), 1));
  return packed;
}

std::string utf16(std::string_view ascii, bool is_big_endian) {
  std::string wide = is_big_endian ? "\xFE\xFF" : "\xFF\xFE";
  for (const char letter : ascii) wide += is_big_endian ? std::string{'\0', letter} : std::string{letter, '\0'};
  return wide;
}

std::string with_line_ends(std::string_view text, std::string_view end) {
  std::string changed;
  for (const char& letter : text) changed += letter == '\n' ? end : std::string_view(&letter, 1);
  return changed;
}

TEST(Saving, EachFormatSurvivesEachEncodingLineEndAndPacking) {
  for (const auto& [format, name, text] : kSampleFiles) {
    const std::string_view front = text.substr(0, 21);
    const std::string_view back = text.substr(21);
    std::string capitals(text);
    if (format != Format::graphml)
      std::ranges::transform(text, capitals.begin(), [](u8 letter) { return std::toupper(letter); });
    for (const std::string& saved :
         {std::string(text), "\xEF\xBB\xBF" + std::string(text), with_line_ends(text, "\r\n"),
          with_line_ends(text, "\r"), std::string(text.substr(0, text.size() - 1)), std::string(text) + "\n \n",
          capitals, utf16(text, false), utf16(with_line_ends(text, "\r\n"), true), gzip(text), zstd(text),
          gzip(front) + gzip(back), zstd(front) + zstd(back), gzip(utf16(text, false))}) {
      EXPECT_EQ(edges_in(saved, {.direction = Direction::undirected}, name), "1-2:0.5 2-3:2") << saved;
    }
    EXPECT_EQ(edges_in(gzip(text), {.direction = Direction::undirected}, name + std::string(".GZ")), "1-2:0.5 2-3:2");
    EXPECT_EQ(edges_in(text, {.direction = Direction::undirected, .format = format}, "unnamed"), "1-2:0.5 2-3:2");
  }
}

TEST(Saving, FormatsThatSayWhatTheyAreNeedNoName) {
  for (const auto& [format, name, text] : kSampleFiles) {
    if (format == Format::metis) {
      EXPECT_TRUE(is_refused(text, {"--format"}));
    } else {
      EXPECT_EQ(edges_in(text), format == Format::csv || format == Format::tsv ? "1>2:0.5 2>3:2" : "1-2:0.5 2-3:2");
    }
  }
}

TEST(Saving, LongPackedFilesReadBackAndCutOnesAreRefused) {
  std::string text;
  for (int line = 0; line < 60'000; ++line) text += std::to_string(line) + " " + std::to_string(line * 7 % 1000) + "\n";
  for (const std::string& packed : {gzip(text), zstd(text), utf16(text, false)}) {
    EXPECT_EQ(read_text(packed).edge_count(), 60'000U);
    EXPECT_TRUE(is_refused(packed.substr(0, packed.size() - 3), {"cut short"}));
  }
  EXPECT_TRUE(is_refused(gzip(text).replace(500, 4, "oops"), {"edges.txt"}));
  EXPECT_TRUE(is_refused(gzip("1 2\n") + "more", {"gzip"}));
  EXPECT_EQ(edges_in("\xFF\xFE\xE9\0 \0\x3D\xD8\x00\xDE"sv), "é>😀");
}

TEST(Saving, OtherFormatsAreNamedAndNotMisread) {
  EXPECT_TRUE(is_refused("\xFD\x37zXZ x\n", {"xz"}));
  EXPECT_TRUE(is_refused("PK\x03\x04 x\n", {"workbook"}));
  EXPECT_TRUE(is_refused(gzip(std::string(257, '\0') + "ustar  "), {"tar"}));
  EXPECT_TRUE(is_refused("1\0 \0\x32\0"sv, {"UTF-16"}));
  EXPECT_TRUE(is_refused("*Vertices 2\n", {"Pajek"}));
  EXPECT_TRUE(is_refused("digraph G {\na -> b\n}\n", {"Graphviz"}));
  EXPECT_TRUE(is_refused("{\"nodes\": [1, 2]}\n", {"JSON"}));
  EXPECT_TRUE(is_refused("<?xml version=\"1.0\"?>\n<gexf/>", {"edges.txt:2: ", "gexf"}));
  EXPECT_TRUE(is_refused("p sp 2 1\na 1 2 7\n", {"--source-column"}, {.source_column = "1"}));
}

TEST(Saving, AFileThatCannotBeReadGivesTheReason) {
  const test::ScratchFolder folder;
  EXPECT_TRUE(
      fails_with(ErrorCode::bad_file, {"none.txt", "No such file"}, [&] { read(folder.path() + "/none.txt"); }));
  EXPECT_TRUE(fails_with(ErrorCode::bad_file, {"directory"}, [&] { read(folder.path()); }));
}

TEST(Saving, ReadingReportsItsBytesAndCanBeStopped) {
  Progress last;
  read_text("1 2\n", {.progress = [&](const Progress& now) { last = now; }});
  EXPECT_EQ(last.done, 4U);
  EXPECT_EQ(last.total, 4U);
  std::stop_source source;
  source.request_stop();
  EXPECT_TRUE(fails_with(ErrorCode::cancelled, {"read"}, [&] { read_text("1 2\n", {.stop = source.get_token()}); }));
}

}  // namespace
}  // namespace reprise::graph
