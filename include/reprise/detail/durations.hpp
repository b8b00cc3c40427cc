#pragma once

// `std::chrono`'s durations. libstdc++'s whole <chrono> brings string streams and <format> with it, which would be the
// slowest part of compiling a file with a kernel.

#include <version>

#if defined(__GLIBCXX__) && __has_include(<bits/chrono.h>)
#include <bits/chrono.h>
#else
#include <chrono>
#endif
