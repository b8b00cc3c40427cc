"""The time to compile a file with one kernel, against one that only includes three standard headers.

Usage: compile_time.py [COMPILER...]

It needs no build. It prints the least CPU time of several turns, and exits with 1 if a ratio is over the target.
"""

import resource
import subprocess
import sys
from pathlib import Path

INCLUDE = Path(__file__).resolve().parent.parent / "include"
MOST_RATIO = 3.0
TURNS = 7

HEADERS = "#include <functional>\n#include <string>\n#include <vector>\n"
KERNEL = """
#include <reprise/reprise.hpp>
namespace rp = reprise;
using rp::f32, rp::u32, rp::Span, rp::Val, rp::Var;

rp::Kernel row_sums{"row_sums", [](Span<const f32> x, Span<f32> out, Val<u32> width) {
  Val<u32> row = rp::global_id();
  Var<f32> sum(0);
  rp::for_(0, width, [&](Val<u32> column) { sum += x[row * width + column]; });
  out[row] = sum;
}};
"""
MAIN = """
int main() {
  rp::Stream stream = rp::Device::open().stream();
  rp::Buffer<f32> x = stream.upload(std::vector<f32>(12, 1));
  rp::Buffer<f32> out = stream.alloc<f32>(3);
  stream.launch(row_sums, rp::threads(3), x, out, 4);
  return stream.read(out)[0] == 4 ? 0 : 1;
}
"""


def seconds(compiler: str, source: str) -> float:
    command = [compiler, "-std=c++20", "-O2", f"-I{INCLUDE}", "-c", "-o", "/dev/null", "-x", "c++", "-"]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, input=source, text=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> int:
    ratios = []
    for compiler in sys.argv[1:] or ["c++"]:
        # In turns, so that a busy moment of the machine falls on all three.
        turns = [[seconds(compiler, source) for source in (HEADERS, KERNEL, KERNEL + MAIN)] for _ in range(TURNS)]
        headers, kernel, program = (min(times) for times in zip(*turns))
        ratios += [kernel / headers, program / headers]
        print(
            f"{compiler}: three headers {headers:.2f} s, one kernel {kernel:.2f} s ({ratios[-2]:.2f}x), "
            f"with a main that launches it {program:.2f} s ({ratios[-1]:.2f}x); the target is {MOST_RATIO:g}x"
        )
    return 1 if max(ratios) > MOST_RATIO else 0


if __name__ == "__main__":
    sys.exit(main())
