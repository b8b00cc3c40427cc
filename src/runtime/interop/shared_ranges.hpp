#pragma once

#include <reprise/detail/function_ref.hpp>

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/failures/access.hpp"

namespace reprise::detail {

class Scheduler;
class Storage;

/// A device's memory whose addresses other code knows. Order and marks are kept by storage, so each byte has one.
class SharedRanges {
 public:
  void add(const Scheduler& scheduler, const std::shared_ptr<Storage>& exported);
  /// The live storage that has all of `addresses`, or else what `make` gives, which must follow the commands at the
  /// points that it is passed. Throws `invalid_argument` if one has only some of them.
  std::shared_ptr<Storage> find_or_add(const Scheduler& scheduler, ByteRange addresses,
                                       FunctionRef<std::shared_ptr<Storage>(const Points&)> make);

 private:
  struct Entry {
    ByteRange addresses;
    std::weak_ptr<Storage> storage;
    std::shared_ptr<Contents> contents;
  };

  /// Retires the entries over `addresses` whose storage has gone, and gives the others.
  std::vector<std::pair<ByteRange, std::shared_ptr<Storage>>> live_within(ByteRange addresses);
  void sweep(const Scheduler& scheduler);

  std::mutex mutex_;
  /// By their ends. None overlap.
  std::map<Address, Entry> entries_;
  /// Dropped, with commands that may still be running.
  std::vector<Entry> retired_;
  std::size_t next_sweep_ = 0;
};

}  // namespace reprise::detail
