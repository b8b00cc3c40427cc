#pragma once

// Kernels, devices, streams and recordings.

#include <reprise/device.hpp>
#include <reprise/error.hpp>
#include <reprise/kernel.hpp>
#include <reprise/record.hpp>
#include <reprise/stream.hpp>
