#pragma once

// Lazy arrays with NumPy's names and broadcasting. Their ops are fused, and replayed when they come again.

#include <reprise/error.hpp>
#include <reprise/tensor/creation.hpp>
#include <reprise/tensor/custom.hpp>
#include <reprise/tensor/elementwise.hpp>
#include <reprise/tensor/files.hpp>
#include <reprise/tensor/indexing.hpp>
#include <reprise/tensor/layers.hpp>
#include <reprise/tensor/reductions.hpp>
#include <reprise/tensor/segments.hpp>
#include <reprise/tensor/strided.hpp>
