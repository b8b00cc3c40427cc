#pragma once

// Kernels, devices, streams, recordings and primitives.

#include <reprise/device.hpp>
#include <reprise/error.hpp>
#include <reprise/kernel.hpp>
#include <reprise/load_recording.hpp>
#include <reprise/primitives.hpp>
#include <reprise/random.hpp>
#include <reprise/record.hpp>
#include <reprise/stream.hpp>
