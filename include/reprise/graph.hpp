#pragma once

// Graphs, their files and their algorithms.

#include <reprise/graph/degree.hpp>
#include <reprise/graph/layout.hpp>
#include <reprise/graph/pagerank.hpp>
#include <reprise/graph/read.hpp>
#include <reprise/graph/residency.hpp>
#include <reprise/graph/snapshot.hpp>
