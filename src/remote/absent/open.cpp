#include "remote/client/open.hpp"

#include <reprise/error.hpp>

namespace reprise::detail::remote {

std::unique_ptr<Backend> open(std::string_view name, const DeviceOptions& /*options*/) {
  throw Error(ErrorCode::unsupported, "open: \"" + std::string(name) +
                                          "\" is a remote device, and this build of Reprise has none\n"
                                          "  to get one: configure with -DREPRISE_REMOTE=ON");
}

}  // namespace reprise::detail::remote
