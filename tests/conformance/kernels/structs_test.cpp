#include <array>

#include "conformance/kernels/language_test.hpp"

namespace reprise::test {
namespace {

REPRISE_CONFORMANCE_SUITE(Structs);

struct Tag {
  u8 kind;
  bool is_alive;
  i16 charge;

  friend bool operator==(const Tag&, const Tag&) = default;
};

// Padding follows `first`, and no field but `id` is as wide as the struct's alignment.
struct Particle {
  i8 first;
  Vec<f32, 2> position;
  Tag tag;
  u64 id;
  u32 counts[3];
  std::array<Tag, 2> history;

  friend bool operator==(const Particle&, const Particle&) = default;
};

constexpr Particle kSample{
    -3, {1.5, 2.5}, {200, true, -7}, u64{1} << 40U, {10, 20, 30}, {{{1, false, 2}, {3, true, -4}}}};

void store_fields(Span<i64> out, const auto& particle) {
  store_each(out, particle().get(&Particle::first), particle().get(&Particle::position)[1] * 2,
             particle().get(&Particle::tag).get(&Tag::kind), particle().get(&Particle::tag).get(&Tag::is_alive),
             particle().get(&Particle::tag).get(&Tag::charge), particle().get(&Particle::id),
             particle().get(&Particle::counts)[2], particle().get(&Particle::history)[1].get(&Tag::charge),
             particle().get(&Particle::counts)[global_id() + 1],
             particle().get(&Particle::history)[global_id() + 1].get(&Tag::kind));
}

TEST_P(Structs, FieldsAreReadFromArgumentsElementsValuesAndVariables) {
  const auto particles = stream().upload<Particle>({{}, kSample});
  for (const int source : {0, 1, 2, 3}) {
    const Kernel kernel{"fields", [&](Span<i64> out, Span<const Particle> x, Val<Particle> argument) {
                          const Var<Particle> variable = argument;
                          if (source == 0) store_fields(out, [&] { return argument; });
                          if (source == 1) store_fields(out, [&] { return x[1]; });
                          if (source == 2) store_fields(out, [&] { return x[1].load(); });
                          if (source == 3) store_fields(out, [&]() -> const Var<Particle>& { return variable; });
                        }};
    EXPECT_THAT(output_of(stream(), kernel, threads(1), 10, particles, kSample),
                ElementsAre(-3, 5, 200, 1, -7, i64{1} << 40U, 30, -4, 20, 3))
        << source;
  }
}

void write_fields(const auto& particle) {
  particle().get(&Particle::first) = 4;
  particle().get(&Particle::position) *= 2;
  particle().get(&Particle::tag).get(&Tag::is_alive) = false;
  particle().get(&Particle::tag).get(&Tag::charge) -= 1;
  particle().get(&Particle::counts)[global_id() + 1] = 21;
  particle().get(&Particle::history)[0] = particle().get(&Particle::tag);
}

TEST_P(Structs, WritingAFieldLeavesTheOthers) {
  const Kernel kernel{"write_fields", [](Span<Particle> out, Val<Particle> sample) {
                        out[0] = sample;
                        write_fields([&] { return out[0]; });
                        Var<Particle> variable = sample;
                        write_fields([&]() -> Var<Particle>& { return variable; });
                        out[1] = variable;
                        const Shared<Particle> shared(2);
                        const Local<Particle> local(2);
                        shared[1] = sample;
                        local[1] = shared[1];
                        write_fields([&] { return shared[1]; });
                        write_fields([&] { return local[1]; });
                        out[2] = shared[1];
                        out[3] = local[1];
                      }};
  const Particle expected{4, {3, 5}, {200, false, -8}, kSample.id, {10, 21, 30}, {{{200, false, -8}, {3, true, -4}}}};
  EXPECT_THAT(output_of(stream(), kernel, threads(1), 4, kSample), Each(expected));
}

TEST_P(Structs, NewValuesAreBuiltFromZeroAConstantOrACopy) {
  const Kernel kernel{"build", [](Span<Tag> out, Val<Tag> given, Val<i16> charge) {
                        Var<Tag> fresh;
                        fresh.get(&Tag::charge) = charge;
                        out[0] = fresh;
                        out[1] = constant(Tag{1, true, 2});
                        out[2] = given.with(&Tag::kind, 9).with(&Tag::charge, charge);
                        out[3] = select(charge < 0, given, fresh);
                        out[4] = select(charge > 0, given, [&] { return out[1]; });
                      }};
  EXPECT_THAT(output_of(stream(), kernel, threads(1), 5, Tag{5, true, 6}, -2),
              ElementsAre(Tag{0, false, -2}, Tag{1, true, 2}, Tag{9, true, -2}, Tag{5, true, 6}, Tag{1, true, 2}));
}

TEST_P(Structs, DifferentInvocationsWriteNeighbouringFields) {
  const Kernel kernel{"neighbours", [](Span<Tag> out) {
                        const Val<u32> i = global_id() / 3;
                        if_(global_id() % 3 == 0, [&] { out[i].get(&Tag::kind) = 7; });
                        if_(global_id() % 3 == 1, [&] { out[i].get(&Tag::is_alive) = true; });
                        if_(global_id() % 3 == 2, [&] { out[i].get(&Tag::charge) = -1; });
                      }};
  EXPECT_THAT(output_of(stream(), kernel, threads(900), 300), Each(Tag{7, true, -1}));
}

TEST_P(Structs, FieldsAreAtomicInBuffersAndSharedArrays) {
  const Kernel kernel{"atomic_fields",
                      [](Span<Particle> out) {
                        const Shared<Particle> shared(1);
                        if_(local_id() == 0, [&] { shared[0] = Var<Particle>(); });
                        barrier();
                        for (const Span<Particle>& particles : {out, Span<Particle>(shared)}) {
                          atomic_add(particles[0].get(&Particle::counts)[local_id() % 3], 1);
                          atomic_add(particles[0].get(&Particle::position)[1], 0.5);
                          atomic_max(particles[0].get(&Particle::id), local_id<u64>() << 33);
                        }
                        barrier();
                        if_(local_id() == 0, [&] { out[1] = shared[0]; });
                      },
                      {.group_size = {32}}};
  EXPECT_THAT(output_of(stream(), kernel, groups(1), 2),
              Each(Particle{.position = {0, 16}, .id = u64{31} << 33U, .counts = {11, 11, 10}}));
}

enum class Phase : i16 { solid = -1, liquid = 2 };
struct Sample {
  Phase phase;
  long long total;
};

TEST_P(Structs, AnEnumerationIsItsInteger) {
  const auto body = [](Span<i64> out, Span<Sample> samples, Val<Sample> given) {
    samples[0] = given.with(&Sample::phase, Phase::liquid);
    out[Phase::liquid] = samples[0].get(&Sample::total);
    store_each(out, given.get(&Sample::phase) == Phase::solid, samples[0].get(&Sample::phase));
  };
  EXPECT_THAT(
      output_of(stream(), Kernel("phases", body), threads(1), 3, stream().alloc<Sample>(1), Sample{Phase::solid, 7}),
      ElementsAre(1, 2, 7));
}

#pragma pack(push, 1)
struct Packed {
  u8 kind;
  f32 weight;
  u16 count;
};
#pragma pack(pop)

TEST_P(Structs, APackedStructsFieldsNeedNoAlignment) {
  const Kernel kernel{"packed", [](Span<Packed> out, Val<Packed> given) {
                        const Val<u32> i = global_id();
                        out[i] = given.with(&Packed::count, cast<u16>(i + 300));
                        out[i].get(&Packed::weight) += given.get(&Packed::weight);
                      }};
  const std::vector<Packed> packed = output_of(stream(), kernel, threads(3), 3, Packed{1, 1.25, 0});
  for (u32 i = 0; i < 3; ++i)
    EXPECT_TRUE(packed[i].kind == 1 && packed[i].weight == 2.5F && packed[i].count == i + 300) << i;
}

struct alignas(16) Aligned {
  f32 x, y, z;
  u16 flags;

  friend bool operator==(const Aligned&, const Aligned&) = default;
};

TEST_P(Structs, AWholeStructMovesInWideAccesses) {
  const Kernel kernel{"wide_structs", [](Span<Aligned> out, Span<const Aligned> x, Span<Particle> particles) {
                        const Val<Aligned> loaded = x.load_wide(0);
                        out.store_wide(1, loaded.with(&Aligned::y, loaded.get(&Aligned::z)));
                        particles.store_wide(0, particles.load_wide(1));
                      }};
  const auto particles = stream().upload<Particle>({{}, kSample});
  EXPECT_THAT(output_of(stream(), kernel, threads(1), 2, stream().upload<Aligned>({{1, 2, 3, 4}}), particles),
              ElementsAre(Aligned{}, Aligned{1, 3, 3, 4}));
  EXPECT_THAT(stream().read(particles), Each(kSample));
}

struct Table {
  u8 first;
  u32 entries[2000];
  u16 last;
};

TEST_P(Structs, AnArgumentMayBeLargerThanADriversParameterBlock) {
  const Kernel kernel{"big_argument", [](Span<u32> out, Val<Table> table, Val<u8> after) {
                        store_each(out, table.get(&Table::first), table.get(&Table::entries)[0],
                                   table.get(&Table::entries)[1999], table.get(&Table::last), after);
                      }};
  Table table{1, {}, 4};
  std::iota(std::begin(table.entries), std::end(table.entries), 2U);
  EXPECT_THAT(output_of(stream(), kernel, threads(1), 5, table, 5), ElementsAre(1, 2, 2001, 4, 5));
}

}  // namespace
}  // namespace reprise::test
