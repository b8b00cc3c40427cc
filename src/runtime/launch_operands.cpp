// Members of `Grid` and `Argument` that would otherwise be compiled again in each file that launches a kernel.

#include <reprise/argument.hpp>
#include <reprise/grid.hpp>

namespace reprise {

Grid::Grid(detail::GridUnit unit, const Count& x, const Count& y, const Count& z) : counts_{x, y, z}, unit_(unit) {}
Grid::Grid(detail::GridUnit unit, const Buffer<const u32>& count, const Count& cap)
    : counts_{cap, u64{1}, u64{1}}, device_count_(count), unit_(unit), is_counted_on_device_(true) {}
Grid::~Grid() = default;

// NOLINTNEXTLINE(modernize-pass-by-value): another constructor takes temporaries
Argument::Argument(const AnyBuffer& buffer) noexcept : buffer_(buffer), is_buffer_(true) {}
Argument::~Argument() = default;

}  // namespace reprise
