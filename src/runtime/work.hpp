#pragma once

#include <reprise/error.hpp>

#include <memory>
#include <string>

#include "runtime/failures/fault_slots.hpp"

namespace reprise::detail {

/// What a command runs. The scheduler holds it until the command has finished.
class Work {
 public:
  /// `name` is the command as messages name it: `copy`, or `kernel "blur"`.
  explicit Work(std::string name) : name_(std::move(name)) {}
  virtual ~Work() = default;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] virtual bool can_fault() const { return false; }
  [[nodiscard]] virtual Error explain(const FaultReport& /*report*/) const {
    return {ErrorCode::kernel_fault, name_ + " reported a fault that it has no check for"};
  }
  /// By the launch's number within the command. Null if there is none.
  [[nodiscard]] virtual const ir::Lowered* kernel_of_launch(u32 /*launch*/) const { return nullptr; }

 private:
  std::string name_;
};

}  // namespace reprise::detail
