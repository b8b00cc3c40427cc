#pragma once

#include <gmock/gmock.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "support/device_test.hpp"

namespace reprise::test {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Texts = std::vector<std::string>;

/// Becomes a stream's sink, and keeps the text of each message. A warning's starts with `! `.
class CollectedMessages {
 public:
  explicit CollectedMessages(const Stream& stream) : stream_(stream) {
    stream.on_message([texts = texts_](const Message& message) {
      texts->push_back((message.kind == MessageKind::warning ? "! " : "") + message.text);
    });
  }

  /// Those that have arrived since the last call.
  Texts take() const { return std::exchange(*texts_, {}); }
  Texts after_sync() const {
    stream_.sync();
    return take();
  }

 private:
  Stream stream_;
  std::shared_ptr<Texts> texts_ = std::make_shared<Texts>();
};

}  // namespace reprise::test
