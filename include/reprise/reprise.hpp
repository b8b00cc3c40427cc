#pragma once

// Kernels, devices, streams, recordings and primitives. The other headers to include are <reprise/tensor.hpp>,
// <reprise/graph.hpp>, <reprise/matmul.hpp>, <reprise/tiles.hpp>, <reprise/interop.hpp> and <reprise/collective.hpp>.
//
// No name outside `detail` will change. A later release may add a field at the end of a struct, with a default that
// keeps today's meaning, an enumerator at the end of an enum, and an overload: fill options with designated
// initialisers, read results by their fields' names, and give each `switch` a `default`.

#include <reprise/device.hpp>
#include <reprise/error.hpp>
#include <reprise/kernel.hpp>
#include <reprise/load_recording.hpp>
#include <reprise/primitives.hpp>
#include <reprise/random.hpp>
#include <reprise/record.hpp>
#include <reprise/stream.hpp>
