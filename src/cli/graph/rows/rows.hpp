#pragma once

#include "cli/graph/algorithm.hpp"

namespace reprise::cli {

Algorithm info_row();
Algorithm degree_row();
Algorithm pagerank_row();
Algorithm layout_row();

}  // namespace reprise::cli
