#include "runtime/recording/inlining.hpp"

#include <map>

#include "runtime/memory/storage.hpp"

namespace reprise::detail {
namespace {

class Substitution {
 public:
  Substitution(std::span<const Argument> arguments, std::shared_ptr<const Scope> scope)
      : arguments_(arguments), scope_(std::move(scope)) {}

  AnyScalar scalar(const AnyScalar& old) {
    if (old.is_known()) return old;
    const std::shared_ptr<const ScalarBody>& body = Handles::body(old);
    if (const auto found = scalars_.find(body); found != scalars_.end()) return found->second;
    AnyScalar fresh = rebuild(*body, old.type());
    return scalars_[body] = std::move(fresh);
  }

  AnyBuffer buffer(const AnyBuffer& old) {
    AnyBuffer fresh = old;
    Handles::count(fresh) = scalar(Handles::count(old));
    Handles::offset_bytes(fresh) = scalar(Handles::offset_bytes(old));
    const std::shared_ptr<Storage>& storage = Handles::storage(old);
    if (storage->parameter) {
      const AnyBuffer& given = arguments_[*storage->parameter].buffer();
      Handles::storage(fresh) = Handles::storage(given);
      Handles::offset_bytes(fresh) = offset_bytes_of(given) + offset_bytes_of(fresh);
    } else if (!storage->is_real()) {
      std::shared_ptr<Storage>& temporary = temporaries_[storage];
      if (!temporary) temporary = std::make_shared<Storage>(storage->device, scope_, std::nullopt);
      Handles::storage(fresh) = temporary;
    }
    return fresh;
  }

 private:
  AnyScalar rebuild(const ScalarBody& body, ElementType type) {
    if (body.kind == ScalarBody::Kind::parameter) {
      const Argument& given = arguments_[body.parameter];
      return given.is_buffer() ? static_cast<AnyScalar>(given.buffer().extent()) : given.scalar();
    }
    const AnyScalar left = scalar(body.operands[0]);
    if (body.kind == ScalarBody::Kind::convert) return left.to(type);
    const AnyScalar right = scalar(body.operands[1]);
    if (body.kind == ScalarBody::Kind::binary) return apply(body.op, type, left, right);
    return require(Scalar<u64>(left), body.requirement.relation, Scalar<u64>(right), [&] { return body.requirement; });
  }

  std::span<const Argument> arguments_;
  std::shared_ptr<const Scope> scope_;
  std::map<std::shared_ptr<const ScalarBody>, AnyScalar> scalars_;
  std::map<std::shared_ptr<Storage>, std::shared_ptr<Storage>> temporaries_;
};

}  // namespace

std::vector<Command> with_arguments(std::vector<Command> commands, std::span<const Argument> arguments,
                                    const std::shared_ptr<const Scope>& scope) {
  Substitution substitution(arguments, scope);
  for (Command& command : commands) {
    rebind(command, {[&](const AnyBuffer& buffer) { return substitution.buffer(buffer); },
                     [&](const AnyScalar& scalar) { return substitution.scalar(scalar); }});
  }
  return commands;
}

}  // namespace reprise::detail
