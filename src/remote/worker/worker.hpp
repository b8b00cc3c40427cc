#pragma once

#include "remote/server/worker_terms.hpp"
#include "remote/transport/connection.hpp"

namespace reprise::detail::remote {

/// Opens a device of its own and runs one client's commands on it, until the connection ends, the device is lost or the
/// client breaks the protocol. It then closes the connection with the reason, releases all that the client held, and
/// throws an `Error` with that reason. It returns only after telling the client why the device cannot be opened.
void run_worker(Connection& connection, const WorkerTerms& terms, WorkClock& clock);

}  // namespace reprise::detail::remote
