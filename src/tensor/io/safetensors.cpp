// The safetensors format: the header's length in 8 bytes, a JSON object, and the tensors' elements with no gaps.

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <reprise/tensor/files.hpp>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/errors.hpp"
#include "ir/types.hpp"
#include "tensor/io/stored_tensor.hpp"

namespace reprise::lazy {
namespace {

using Json = nlohmann::json;

// The format's own limit.
constexpr u64 kMostHeaderBytes = 100'000'000;
constexpr u32 kLengthBytes = 8;
constexpr const char* kMetadataKey = "__metadata__";
// In the order of `ScalarType`.
constexpr std::array<std::string_view, 13> kTypeNames{"BOOL", "I8",  "I16", "I32",  "I64", "U8", "U16",
                                                      "U32",  "U64", "F16", "BF16", "F32", "F64"};

struct Entry {
  std::string name;
  StoredTensor stored;
  u64 begin_bytes;
};

Json read_header(TensorReader& file) {
  const std::string start = file.text(kLengthBytes, "the header's length");
  u64 size_bytes = 0;
  std::memcpy(&size_bytes, start.data(), kLengthBytes);
  if (size_bytes > kMostHeaderBytes) {
    file.refuse_other_format(start, "a safetensors file");
    file.fail(
        fmt::format("expected a safetensors file, whose header has at most {} bytes, found one that starts with {}",
                    kMostHeaderBytes, lazy::in_quotes(start)));
  }
  const std::string text = file.text(size_bytes, "header");
  try {
    Json header = Json::parse(text);
    if (!header.is_object())
      file.fail(fmt::format("expected a JSON object as the header, found {}", header.type_name()));
    return header;
  } catch (const Json::exception& error) {
    file.fail(fmt::format("expected JSON in the header: {:.200}", error.what()));
  }
}

std::vector<u64> sizes_in(const TensorReader& file, const Json& entry, const char* key, const std::string& what) {
  const auto found = entry.find(key);
  if (found == entry.end() || !found->is_array() || !std::ranges::all_of(*found, &Json::is_number_unsigned)) {
    file.fail(fmt::format("expected {} to have \"{}\", a list of whole numbers", what, key));
  }
  return found->get<std::vector<u64>>();
}

Entry read_entry(const TensorReader& file, const std::string& name, const Json& entry) {
  const std::string what = "tensor " + lazy::in_quotes(name);
  const auto type = entry.find("dtype");
  if (type == entry.end() || !type->is_string()) file.fail(fmt::format("expected {} to have a \"dtype\"", what));
  const auto type_name = type->get<std::string>();
  const auto* known = std::ranges::find(kTypeNames, type_name);
  if (known == kTypeNames.end()) {
    file.fail(fmt::format("expected {} to hold bool, integers or floats of 16 to 64 bits, found {}", what,
                          lazy::in_quotes(type_name)),
              ErrorCode::unsupported);
  }
  const StoredTensor stored =
      file.describe(static_cast<ScalarType>(known - kTypeNames.begin()), sizes_in(file, entry, "shape", what), what);
  const std::vector<u64> offsets = sizes_in(file, entry, "data_offsets", what);
  if (offsets.size() != 2 || offsets[0] > offsets[1] || offsets[1] - offsets[0] != stored.size_bytes) {
    file.fail(fmt::format("expected {}, {} of shape {}, to have two \"data_offsets\" that are {} apart", what,
                          type_name, to_string(stored.shape), stored.size_bytes));
  }
  return {name, stored, offsets[0]};
}

std::map<std::string, std::string> read_metadata(const TensorReader& file, const Json& metadata) {
  if (metadata.is_null()) return {};
  if (!metadata.is_object() || !std::ranges::all_of(metadata, &Json::is_string)) {
    file.fail(fmt::format("expected \"{}\" to be an object of strings", kMetadataKey));
  }
  return metadata.get<std::map<std::string, std::string>>();
}

// Puts the entries in the order of their bytes.
void check_coverage(const TensorReader& file, std::vector<Entry>& entries) {
  std::ranges::sort(entries, {},
                    [](const Entry& entry) { return std::pair(entry.begin_bytes, entry.stored.size_bytes); });
  u64 end_bytes = 0;
  for (const Entry& entry : entries) {
    if (entry.begin_bytes != end_bytes) {
      file.fail(fmt::format("expected tensor {} to start at byte {} of the elements, with no gap or overlap, found {}",
                            lazy::in_quotes(entry.name), end_bytes, entry.begin_bytes));
    }
    end_bytes += entry.stored.size_bytes;
  }
  file.require_rest(end_bytes);
}

using Named = std::pair<std::string, Tensor>;

std::string header_of(const std::vector<Named>& tensors, const std::map<std::string, std::string>& metadata) {
  Json header = Json::object();
  if (!metadata.empty()) header[kMetadataKey] = metadata;
  u64 end_bytes = 0;
  for (const auto& [name, tensor] : tensors) {
    const u64 begin_bytes = std::exchange(end_bytes, end_bytes + size_bytes_of(tensor));
    header[name] = {{"dtype", kTypeNames.at(static_cast<std::size_t>(tensor.type()))},
                    {"shape", std::vector(tensor.shape().begin(), tensor.shape().end())},
                    {"data_offsets", {begin_bytes, end_bytes}}};
  }
  std::string text;
  try {
    text = header.dump();
  } catch (const Json::type_error& error) {
    throw detail::bad_argument("save_safetensors", "the names and the metadata", "UTF-8", error.what());
  }
  text.append((kLengthBytes - text.size() % kLengthBytes) % kLengthBytes, ' ');
  if (text.size() > kMostHeaderBytes) {
    throw detail::bad_argument("save_safetensors", "the header", fmt::format("at most {} bytes", kMostHeaderBytes),
                               std::to_string(text.size()), ErrorCode::too_large);
  }
  return text;
}

}  // namespace
}  // namespace reprise::lazy

namespace reprise {

NamedTensors load_safetensors(const Stream& stream, const std::string& path) {
  using namespace lazy;
  TensorReader file(path);
  const Json header = read_header(file);
  NamedTensors contents;
  std::vector<Entry> entries;
  for (auto item = header.begin(); item != header.end(); ++item) {
    if (item.key() == kMetadataKey) {
      contents.metadata = read_metadata(file, *item);
    } else {
      entries.push_back(read_entry(file, item.key(), *item));
    }
  }
  check_coverage(file, entries);
  for (const Entry& entry : entries) contents.tensors.emplace(entry.name, file.tensor(stream, entry.stored));
  return contents;
}

void save_safetensors(const std::string& path, const NamedTensors& contents) {
  using namespace lazy;
  std::vector<Named> tensors(contents.tensors.begin(), contents.tensors.end());
  for (const auto& [name, tensor] : tensors) {
    if (name == kMetadataKey) throw detail::bad_argument("save_safetensors", "a tensor's name", "free for use", name);
    if (!tensor.has_value()) throw detail::bad_argument("save_safetensors", lazy::in_quotes(name), "a tensor", "none");
  }
  // With the widest first, every tensor is aligned for a reader that maps the file.
  std::ranges::stable_sort(tensors, std::greater(),
                           [](const Named& named) { return ir::size_bytes(named.second.type()); });
  const std::string header = header_of(tensors, contents.metadata);

  detail::AtomicFile file(path);
  write_integer(file, header.size(), kLengthBytes);
  file.write(std::as_bytes(std::span(header)));
  for (const auto& [name, tensor] : tensors) write_elements(file, tensor);
  file.commit();
}

}  // namespace reprise
