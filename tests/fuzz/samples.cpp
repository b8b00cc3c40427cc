// What the seeds are made of: between them, each kind of instruction, command and expression.

#include "fuzz/targets.hpp"
#include "ir/builder.hpp"
#include "ir/kernel_state.hpp"
#include "ir/tiles.hpp"

namespace reprise::fuzz {
namespace {

struct Particle {
  f32 mass;
  i16 charge;
  Vec<u8, 2> cell;
};

const Kernel add{
    "add",
    [](Span<const u32> in, Span<u32> out, Val<u32> amount) { out[global_id()] = in[global_id()] + amount; },
    {.group_size = {8}}};

const Kernel looping{"looping",
                     [](Span<const f32> x, Span<f32> out, Val<u32> count) {
                       Var<f32> sum(0);
                       Local<f32> recent(4);
                       for_(0, count, [&](Val<u32> index) {
                         if_(index % 3 == 1, [] { continue_(); });
                         recent[index & 3] = x[index * 2 + 1];
                         sum += sqrt(recent[index & 3]) + x.load_or(index << 4, 1.0F);
                       });
                       while_([&] { return sum > 1.0F; }, [&] { sum = sum / 2.0F; });
                       if_(global_id() >= out.size(), [] { return_(); });
                       out[global_id()] = sum;
                     },
                     {.group_size = {4}}};

const Kernel meeting{"meeting",
                     [](Span<i32> x, Span<u64> total) {
                       Shared<i32> staged(16);
                       staged[local_id()] = x[global_id()];
                       barrier();
                       const Val<i32> other = staged[15 - local_id()];
                       x[global_id()] = subgroup_inclusive_scan(other, Combine::max) + subgroup_shuffle(other, 1);
                       atomic_add(total[0], subgroup_ballot(other < 3));
                       fence();
                     },
                     {.group_size = {16}}};

const Kernel talking{"talking",
                     [](Span<const Particle> particles, Span<f16> grid, Val<Particle> probe) {
                       const Val<f32> mass = particles[global_id()].load().get(&Particle::mass);
                       assert_(mass >= 0.0F, "a mass of {:.2f}", mass);
                       print("{} in cell {}", probe.get(&Particle::charge), probe.get(&Particle::cell));
                       grid.view(4, 4)(global_id(), 1) = cast<f16>(mass * probe.get(&Particle::mass));
                     },
                     {.group_size = {2}, .math = Math::fast}};

const Kernel wide{"wide",
                  [](Span<u32> x) { x.store_wide(global_id() * 4, x.load_wide<4>(global_id() * 4 + 8)); },
                  {.group_size = {2}}};

// A server forces its checks on, and drops them from the replays that it proves.
const Kernel unchecked{"unchecked",
                       [](Span<u32> x, Val<u32> count) {
                         if_(global_id() + 1 >= count, [] { return_(); });
                         for_(0, count % 5, [&](Val<u32> turn) { x[global_id() * 2 + turn] = x[count + 7].load(); });
                         x.store_wide(global_id() * 2, x.load_wide<2>(x[0].load() % 4 * 2));
                       },
                       {.group_size = {4}, .bounds = Bounds::off}};

AnyKernel tiled() {
  using ir::Op;
  constexpr ScalarType kU32 = ScalarType::u32;
  constexpr ScalarType kF32 = ScalarType::f32;
  constexpr ElementType kHalf = element_type_of<f16>();
  const ir::TileShape tile{kHalf.scalar, 16, 16};
  ir::Kernel kernel{.name = "tiled",
                    .options = {.group_size = {32}},
                    .parameters = {{Parameter::Kind::buffer, kHalf}},
                    .memories = {{.element = kHalf}, {ir::Space::shared, kHalf, 0, tile.footprint()}}};
  ir::Builder builder(kernel, kernel.body);
  const ir::ValueId zero = builder.constant(kU32, 0);
  const ir::ValueId row =
      builder.define({.op = Op::tile_rows, .type = kU32, .lanes = 8, .immediate = tile.immediate()});
  const ir::ValueId place = builder.emit(Op::tile_index, kU32, {row, zero}, tile.immediate());
  const ir::ValueId element = builder.emit(Op::load, kHalf.scalar, {row});
  builder.statement(
      {.op = Op::store, .type = kHalf.scalar, .target = 1, .immediate = ir::kMayBeLate, .operands = {place, element}});
  builder.statement({.op = Op::await_copies});
  builder.statement({.op = Op::barrier});
  ir::Instruction product{.op = Op::tile_multiply, .type = kF32, .lanes = 8, .target = 1, .operands = {zero, zero}};
  product.immediate = ir::TileShape{kHalf.scalar, 16, 16, 16}.immediate();
  product.operands.resize(2 + 8, builder.constant(kF32, 0));
  const ir::ValueId sum = builder.cast(kHalf.scalar, builder.define(std::move(product)));
  builder.statement({.op = Op::store, .type = kHalf.scalar, .operands = {row, sum}});
  return detail::make_kernel(std::move(kernel));
}

}  // namespace

std::vector<AnyKernel> sample_kernels() { return {add, looping, meeting, talking, wide, tiled()}; }

std::vector<AnyRecording> sample_recordings(const Device& device) {
  using Words = Buffer<u32>;
  const Words fixed = device.stream().upload({2U, 0U, 3U, 4U});
  return {record(device,
                 [&](Stream& s, Words x, Scalar<u32> count) {
                   const Words part = s.alloc<u32>(min(x.extent(), ceil_div(count + 1, 2)));
                   s.fill(part, count % 5);
                   s.copy(part, x.slice(x.extent() - part.extent(), part.extent()));
                   s.launch(add, threads(fixed, 4), fixed, overwrite(x.slice(0, 4)), count);
                 }),
          record(device,
                 [&](Stream& s, Words x, Scalar<u32> count) {
                   const Words other = s.alloc<u32>(x.extent());
                   s.repeat(min(count, 3), swapping(x, other), [&] {
                     s.launch(add, groups(1), x.slice(1, 8), other.slice(0, 8), 1);
                     s.repeat_while(fixed.slice(1, 1), 2,
                                    [&] { s.fill(s.alloc<Vec<u32, 3>>(1), Vec<u32, 3>{{1, 2, 3}}); });
                   });
                 }),
          record(device, [&](Stream& s, Words x, Scalar<u32> count) {
            for (u32 link = 0; link < 8; ++link) s.launch(unchecked, threads(count), x.slice(link * 2, 12), count);
            s.launch(add, threads(4), fixed, x, count);
          })};
}

std::vector<Argument> arguments_for(const Stream& stream, std::span<const Parameter> parameters) {
  std::vector<Argument> arguments;
  for (const Parameter& parameter : parameters) {
    const u64 element_bytes = parameter.type.size_bytes;
    const bool is_scalar = parameter.kind == Parameter::Kind::scalar;
    Input bytes(element_bytes * (is_scalar || element_bytes > 64 ? 1 : 32));
    for (std::size_t at = 0; at < bytes.size(); at += 8) bytes[at] = static_cast<std::byte>(at / 8 + 3);
    arguments.push_back(is_scalar ? Argument(AnyScalar(parameter.type, bytes.data()))
                                  : stream.upload(parameter.type, bytes));
  }
  return arguments;
}

}  // namespace reprise::fuzz
