#pragma once

// Graphs, their files and their algorithms.

#include <reprise/error.hpp>
#include <reprise/graph/apsp.hpp>
#include <reprise/graph/bellman_ford.hpp>
#include <reprise/graph/betweenness.hpp>
#include <reprise/graph/bfs.hpp>
#include <reprise/graph/closeness.hpp>
#include <reprise/graph/clustering.hpp>
#include <reprise/graph/components.hpp>
#include <reprise/graph/degree.hpp>
#include <reprise/graph/edge_betweenness.hpp>
#include <reprise/graph/eigenvector.hpp>
#include <reprise/graph/hits.hpp>
#include <reprise/graph/katz.hpp>
#include <reprise/graph/kcore.hpp>
#include <reprise/graph/label_propagation.hpp>
#include <reprise/graph/layout.hpp>
#include <reprise/graph/louvain.hpp>
#include <reprise/graph/mst.hpp>
#include <reprise/graph/pagerank.hpp>
#include <reprise/graph/read.hpp>
#include <reprise/graph/residency.hpp>
#include <reprise/graph/snapshot.hpp>
#include <reprise/graph/sssp.hpp>
#include <reprise/graph/triangles.hpp>
