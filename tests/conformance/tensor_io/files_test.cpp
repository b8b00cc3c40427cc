#include <reprise/tensor.hpp>

#include <filesystem>

#include "support/device_test.hpp"
#include "support/scratch_folder.hpp"

namespace reprise {
namespace {

using namespace std::string_literals;
using test::fails_with;
using test::ScratchFolder;

REPRISE_CONFORMANCE_SUITE(TensorFiles);

std::string npy(const std::string& header, const std::string& elements = {}, char version = 1) {
  return "\x93NUMPY"s + version + '\0' + static_cast<char>(header.size()) + std::string(version == 1 ? 1 : 3, '\0') +
         header + elements;
}

std::string npy_of(const std::string& type, const std::string& shape, const std::string& elements = {}) {
  return npy("{'descr': " + type + ", 'fortran_order': False, 'shape': " + shape + ", }", elements);
}

std::string safetensors(const std::string& header, const std::string& elements = {}) {
  return static_cast<char>(header.size()) + std::string(7, '\0') + header + elements;
}

std::string entry(const std::string& name, const std::string& type, const std::string& shape,
                  const std::string& offsets) {
  return '"' + name + R"(":{"dtype":")" + type + R"(","shape":)" + shape + R"(,"data_offsets":)" + offsets + "}";
}

std::vector<std::byte> bytes_of(const Tensor& values, std::size_t count) {
  std::vector<std::byte> bytes(count);
  values.read_bytes(bytes);
  return bytes;
}

TEST_P(TensorFiles, EveryTypeComesBackWithItsBitsFromBothFormats) {
  const ScratchFolder folder;
  for (u8 index = 0; index < static_cast<u8>(ScalarType::structure); ++index) {
    const auto type = static_cast<ScalarType>(index);
    constexpr std::array<std::size_t, 13> kBytes{1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8};
    std::vector<std::byte> bytes(6 * kBytes.at(index));
    for (std::size_t at = 0; at < bytes.size(); ++at)
      bytes[at] = static_cast<std::byte>(index == 0 ? at % 2 : 255 - at);
    const Tensor saved = tensor(stream(), type, bytes, {2, 3});
    save_safetensors(folder.path() + "/x", {{{"x", saved}}});
    std::vector<Tensor> loaded{load_safetensors(stream(), folder.path() + "/x").tensors.at("x")};
    if (type != ScalarType::bf16) {
      save_npy(folder.path() + "/x", saved);
      loaded.push_back(load_npy(stream(), folder.path() + "/x"));
    }
    for (const Tensor& each : loaded) {
      EXPECT_EQ(each.type(), type);
      EXPECT_EQ(each.shape(), Shape(2, 3));
      EXPECT_EQ(bytes_of(each, bytes.size()), bytes);
    }
  }
}

TEST_P(TensorFiles, ViewsEmptyTensorsAndSingleNumbersAreSavedWithTheMetadata) {
  const ScratchFolder folder;
  const Tensor x = tensor(stream(), {1, 2, 3, 4, 5, 6}, {2, 3});
  const std::string name =
      "\"gr\xC3\xB6\xC3\x9F"
      "e\"\n";
  save_safetensors(folder.path() + "/all",
                   {{{name, x.transpose()}, {"none", x.slice(0, {0, 0})}, {"one", tensor<u8>(stream(), {7}, {})}},
                    {{"format", "pt"}}});
  const NamedTensors loaded = load_safetensors(stream(), folder.path() + "/all");
  EXPECT_EQ(loaded.tensors.at(name).to_vector<i32>(), (std::vector{1, 4, 2, 5, 3, 6}));
  EXPECT_EQ(loaded.tensors.at("none").shape(), Shape(0, 3));
  EXPECT_EQ(loaded.tensors.at("one").rank(), 0U);
  EXPECT_EQ(loaded.metadata.at("format"), "pt");
}

TEST_P(TensorFiles, SavedFilesHaveTheFormatsOwnLayout) {
  const ScratchFolder folder;
  const Tensor x = tensor<i16>(stream(), {1, 2});
  save_npy(folder.path() + "/x.npy", x);
  const std::string header = "{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }";
  EXPECT_EQ(folder.read("x.npy"), npy(header + std::string(117 - header.size(), ' ') + '\n', "\1\0\2\0"s));
  save_safetensors(folder.path() + "/x", {{{"x", x}}});
  EXPECT_EQ(folder.read("x"), safetensors(R"({"x":{"data_offsets":[0,4],"dtype":"I16","shape":[2]}}  )", "\1\0\2\0"s));
}

TEST_P(TensorFiles, NpyFilesOfOtherWritersAreRead) {
  const ScratchFolder folder;
  const auto loaded = [&](const std::string& file) { return load_npy(stream(), folder.write("x.npy", file)); };
  const Tensor fortran =
      loaded(npy("{\"shape\":(2L,3L),\"fortran_order\":True,\"descr\":\"u1\"}\r\n", "\1\2\3\4\5\6", 2));
  EXPECT_EQ(fortran.shape(), Shape(2, 3));
  EXPECT_EQ(fortran.to_vector<u8>(), (std::vector<u8>{1, 3, 5, 2, 4, 6}));
  EXPECT_EQ(loaded(npy_of("'>i4'", "()", "\0\0\1\2"s)).item<i32>(), 258);
  EXPECT_EQ(loaded(npy_of("'|b1'", "(2,)", "\0\7"s)).to_vector<bool>(), (std::vector{false, true}));
}

struct BadFile {
  std::string contents;
  std::string_view fragment;
  ErrorCode code = ErrorCode::bad_file;
};

TEST_P(TensorFiles, ABadNpyFileIsRefusedWithItsCause) {
  const ScratchFolder folder;
  const std::vector<BadFile> files{{"PK\3\4 and so on", ".npz"},
                                   {"1.5,2.5,3.5\n", "starts with \"1.5,"},
                                   {npy("{}", "", 4), "version", ErrorCode::unsupported},
                                   {npy("{'descr': '<f4'}"), "'shape'"},
                                   {npy("{'descr': '<f4"), "a string"},
                                   {npy_of("'<c8'", "(0,)"), "\"<c8\"", ErrorCode::unsupported},
                                   {npy_of("''", "(0,)"), "the type \"\"", ErrorCode::unsupported},
                                   {npy_of("[('a', '<f4')]", "(0,)"), "fields", ErrorCode::unsupported},
                                   {npy_of("'<f4'", "(-1,)"), "a size"},
                                   {npy_of("'<f4'", "(1,1,1,1,1,1,1,1,1)"), "axes", ErrorCode::unsupported},
                                   {npy_of("'<f4'", "(0, 4294967296, 4294967296)"), "2^63"},
                                   {npy_of("'<f4'", "(1000000000000,)"), "cut short"},
                                   {npy_of("'<f4'", "(1,)", "12345"), "expected 4 bytes of elements, found 5"}};
  for (const BadFile& file : files) {
    EXPECT_TRUE(fails_with(file.code, {"x.npy: ", file.fragment},
                           [&] { load_npy(stream(), folder.write("x.npy", file.contents)); }));
  }
}

TEST_P(TensorFiles, ABadSafetensorsFileIsRefusedWithItsCause) {
  const ScratchFolder folder;
  const std::string first = entry("a", "U8", "[2]", "[0,2]");
  const std::vector<BadFile> files{
      {"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
      {npy_of("'<f4'", "(0,)"), "load_npy"},
      {safetensors("{\"a\":"), "JSON"},
      {safetensors("[]"), "object"},
      {safetensors(R"({"a":1})"), "\"dtype\""},
      {safetensors(R"({"__metadata__":{"n":1}})"), "strings"},
      {safetensors("{" + entry("a", "F8_E4M3", "[0]", "[0,0]") + "}"), "F8_E4M3", ErrorCode::unsupported},
      {safetensors("{" + entry("a", "U8", "[-2]", "[0,2]") + "}"), "\"shape\""},
      {safetensors("{" + entry("a", "F32", "[2]", "[0,2]") + "}"), "8 apart"},
      {safetensors("{" + first + "," + entry("b", "U8", "[2]", "[1,3]") + "}", "123"), "\"b\" to start at byte 2"},
      {safetensors("{" + first + "}", "123"), "found 3"}};
  for (const BadFile& file : files) {
    EXPECT_TRUE(fails_with(file.code, {"x: ", file.fragment},
                           [&] { load_safetensors(stream(), folder.write("x", file.contents)); }));
  }
}

TEST_P(TensorFiles, AFileThatIsCutAnywhereOrMissingIsRefused) {
  const ScratchFolder folder;
  const auto expect_refusals = [&](const std::string& whole, auto load) {
    for (std::size_t size = 0; size < whole.size(); ++size) {
      EXPECT_TRUE(fails_with(ErrorCode::bad_file, {"cut short"},
                             [&] { load(stream(), folder.write("x", whole.substr(0, size))); }));
    }
    EXPECT_TRUE(
        fails_with(ErrorCode::bad_file, {"absent: cannot read"}, [&] { load(stream(), folder.path() + "/absent"); }));
    EXPECT_TRUE(fails_with(ErrorCode::bad_file, {"cannot read"}, [&] { load(stream(), folder.path()); }));
  };
  expect_refusals(npy_of("'<u2'", "(2,)", "1234"), load_npy);
  expect_refusals(safetensors("{" + entry("a", "U16", "[2]", "[0,4]") + "}", "1234"), load_safetensors);
}

TEST_P(TensorFiles, ASaveThatFailsLeavesTheOldFileAndNoOther) {
  const ScratchFolder folder;
  const std::string path = folder.write("x", "old");
  const Tensor good = tensor(stream(), {1.0F});
  const Tensor unwritten = tensor(stream(), stream().alloc<f32>(3));
  EXPECT_TRUE(fails_with(ErrorCode::not_computed, {}, [&] { save_npy(path, unwritten); }));
  EXPECT_TRUE(
      fails_with(ErrorCode::not_computed, {}, [&] { save_safetensors(path, {{{"a", good}, {"b", unwritten}}}); }));
  EXPECT_TRUE(fails_with(ErrorCode::unsupported, {"bf16"}, [&] { save_npy(path, tensor(stream(), {bf16(1)})); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"UTF-8"}, [&] { save_safetensors(path, {{{"\xFF", good}}}); }));
  EXPECT_TRUE(
      fails_with(ErrorCode::invalid_argument, {"name"}, [&] { save_safetensors(path, {{{"__metadata__", good}}}); }));
  EXPECT_TRUE(fails_with(ErrorCode::bad_file, {"cannot write"}, [&] { save_npy(path + "/y", good); }));
  EXPECT_EQ(folder.read("x"), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

}  // namespace
}  // namespace reprise
