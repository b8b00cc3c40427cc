#pragma once

// FlatBuffers from a party that is not trusted.

#include <flatbuffers/flatbuffers.h>
#include <reprise/error.hpp>
#include <reprise/types.hpp>

#include <cstring>
#include <span>
#include <string>
#include <vector>

namespace reprise::detail::remote {

/// A copy of some bytes, which holds a well-formed `Table` or nothing.
template <class Table>
class Verified {
 public:
  explicit Verified(std::span<const std::byte> bytes) : words_(bytes.size() / sizeof(u64) + 1) {
    if (bytes.empty() || bytes.size() >= FLATBUFFERS_MAX_BUFFER_SIZE) return;
    // The verifier checks alignment from the start of the buffer, so that start must be aligned.
    std::memcpy(words_.data(), bytes.data(), bytes.size());
    // Honest tables take four bytes at the least. More can only be one table that is named many times.
    const auto most_tables = static_cast<flatbuffers::uoffset_t>(bytes.size() / 4);
    flatbuffers::Verifier verifier(reinterpret_cast<const u8*>(words_.data()), bytes.size(), kMaxDepth, most_tables);
    if (verifier.VerifyBuffer<Table>(nullptr)) table_ = flatbuffers::GetRoot<Table>(words_.data());
  }
  Verified(const Verified&) = delete;
  Verified& operator=(const Verified&) = delete;

  explicit operator bool() const { return table_ != nullptr; }
  const Table& operator*() const { return *table_; }
  const Table* operator->() const { return table_; }

 private:
  static constexpr flatbuffers::uoffset_t kMaxDepth = 16;

  std::vector<u64> words_;
  const Table* table_ = nullptr;
};

/// Reads one encoded thing, and refuses it by name.
class Reader {
 public:
  explicit Reader(const char* what) : what_(what) {}

  void require(bool holds, std::string_view flaw) const {
    if (!holds) throw Error(ErrorCode::invalid_argument, std::string(what_) + " is malformed: " + std::string(flaw));
  }

  void limit(u64 count, u64 most, std::string_view units) const {
    if (count <= most) return;
    const std::string expected = "at most " + std::to_string(most) + ' ' + std::string(units);
    const std::string received = std::to_string(count);
    throw Error(ErrorCode::too_large,
                std::string(what_) + " is too large: expected " + expected + ", received " + received, {}, expected,
                received);
  }

  void require_version(u32 version, u32 newest) const {
    require(version != 0, "it has no version");
    if (version <= newest) return;
    throw Error(ErrorCode::unsupported, std::string(what_) + " is of version " + std::to_string(version) +
                                            ", and this release reads up to " + std::to_string(newest));
  }

 private:
  const char* what_;
};

/// A list that the sender may have left out.
template <class T>
class List {
 public:
  List(const flatbuffers::Vector<T>* items, const Reader& reader) : items_(items), reader_(reader) {}

  [[nodiscard]] u32 size() const { return items_ == nullptr ? 0 : items_->size(); }
  [[nodiscard]] bool is_done() const { return next_ == size(); }
  auto next() { return at(next_++); }

  auto at(u32 index) const {
    reader_.require(index < size(), "a list is too short");
    // The verifier lets the items of a list be aligned to only four bytes.
    if constexpr (std::is_arithmetic_v<T> || std::is_pointer_v<T>) {
      std::remove_const_t<std::remove_pointer_t<T>> item{};
      std::memcpy(&item, items_->Data() + index * sizeof item, sizeof item);
      return item;
    } else {
      return items_->Get(index);
    }
  }

 private:
  const flatbuffers::Vector<T>* items_;
  const Reader& reader_;
  u32 next_ = 0;
};

inline std::string text_of(const flatbuffers::String* text) { return text == nullptr ? std::string() : text->str(); }

template <class Table>
std::vector<std::byte> finished(flatbuffers::FlatBufferBuilder& builder, flatbuffers::Offset<Table> root) {
  builder.Finish(root);
  const auto* first = reinterpret_cast<const std::byte*>(builder.GetBufferPointer());
  return {first, first + builder.GetSize()};
}

}  // namespace reprise::detail::remote
