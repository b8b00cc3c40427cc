#include "remote/server/serve.hpp"

#include <reprise/error.hpp>

namespace reprise::detail::remote {

void serve(const ServerSettings&, const ServerOutput&) { become_worker(); }

void become_worker() { throw Error(ErrorCode::unsupported, "serve: this build has REPRISE_REMOTE off"); }

}  // namespace reprise::detail::remote
