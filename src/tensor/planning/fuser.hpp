#pragma once

#include <deque>

#include "tensor/planning/task.hpp"

namespace reprise::lazy {

enum class Fusing : u8 { none, without_dots, all };

/// The tasks that do what the graph's nodes do, in order. They refer to it.
std::deque<Task> fuse(const Graph& graph, Fusing fusing);

}  // namespace reprise::lazy
