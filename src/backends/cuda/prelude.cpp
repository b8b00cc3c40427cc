#include "backends/cuda/prelude.hpp"

#include <array>

namespace reprise::cuda {
namespace {

constexpr std::string_view kTypes = R"(using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using f16 = u16;
using bf16 = u16;
using f32 = float;
using f64 = double;
#define INLINE __device__ __forceinline__
)";

struct Definition {
  /// Text that shows the definition to be needed.
  std::string_view use;
  std::string_view code;
};

// A definition may use those before it.
constexpr auto kDefinitions = std::to_array<Definition>({
    {"bit_cast<", R"(
template <class To, class From> INLINE To bit_cast(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}
)"},
    {"global(", R"(
INLINE u8* global(u64 address) { return static_cast<u8*>(__cvta_global_to_generic(address)); }
)"},
    {"at<", R"(
template <class T> struct __attribute__((may_alias)) Cell { T value; };
template <class T> INLINE T& at(u8* bytes) { return reinterpret_cast<Cell<T>*>(bytes)->value; }
)"},
    // NVRTC may never finish where branches join after assembly with several results, as a wide `__ldg` is.
    // Release 12.4 has no constraint for one result of 16 bytes, so there it is a plain load.
    {"LOAD_16_BYTES(", R"(
#if __CUDACC_VER_MAJOR__ >= 13
#define LOAD_16_BYTES(how, bytes) unsigned __int128 all; \
  asm volatile("{.reg .b32 a, b, c, d; .reg .b64 x, y; " how ".v4.u32 {a, b, c, d}, [%1]; mov.b64 x, {a, b}; " \
               "mov.b64 y, {c, d}; mov.b128 %0, {x, y};}" : "=q"(all) : "l"(__cvta_generic_to_global(bytes))); \
  return {u32(all), u32(all >> 32), u32(all >> 64), u32(all >> 96)}
#else
#define LOAD_16_BYTES(how, bytes) return at<uint4>(const_cast<u8*>(bytes))
#endif
)"},
    {"read_only<", R"(
// A non-coherent load, which may be started ahead of earlier stores.
template <class T> INLINE T read_only(const u8* bytes) { return __ldg(reinterpret_cast<const T*>(bytes)); }
)"},
    {"read_only<uint2>", R"(
template <> INLINE uint2 read_only<uint2>(const u8* bytes) {
  const u64 x = read_only<u64>(bytes);
  return {u32(x), u32(x >> 32)};
}
)"},
    {"read_only<uint4>", R"(
template <> INLINE uint4 read_only<uint4>(const u8* bytes) { LOAD_16_BYTES("ld.global.nc", bytes); }
)"},
    {"read_only<ulonglong2>", R"(
template <> INLINE ulonglong2 read_only<ulonglong2>(const u8* bytes) {
  const uint4 x = read_only<uint4>(bytes);
  return {x.x | u64(x.y) << 32, x.z | u64(x.w) << 32};
}
)"},
    // NVRTC 13.0 never finishes if it can take a wide store apart, and the other side of a branch stores its lanes.
    {"store_global(", R"(
INLINE u64 global_address(u8* bytes) { return __cvta_generic_to_global(bytes); }
INLINE void store_global(u8* bytes, uint2 x) {
  asm volatile("st.global.v2.b32 [%0], {%1, %2};" :: "l"(global_address(bytes)), "r"(x.x), "r"(x.y) : "memory");
}
INLINE void store_global(u8* bytes, uint4 x) {
  asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};"
               :: "l"(global_address(bytes)), "r"(x.x), "r"(x.y), "r"(x.z), "r"(x.w) : "memory");
}
INLINE void store_global(u8* bytes, ulonglong2 x) {
  asm volatile("st.global.v2.b64 [%0], {%1, %2};" :: "l"(global_address(bytes)), "l"(x.x), "l"(x.y) : "memory");
}
)"},
    {"store_shared(", R"(
INLINE u32 shared_address(u8* bytes) { return __cvta_generic_to_shared(bytes); }
INLINE void store_shared(u8* bytes, uint2 x) {
  asm volatile("st.shared.v2.b32 [%0], {%1, %2};" :: "r"(shared_address(bytes)), "r"(x.x), "r"(x.y) : "memory");
}
INLINE void store_shared(u8* bytes, uint4 x) {
  asm volatile("st.shared.v4.b32 [%0], {%1, %2, %3, %4};"
               :: "r"(shared_address(bytes)), "r"(x.x), "r"(x.y), "r"(x.z), "r"(x.w) : "memory");
}
INLINE void store_shared(u8* bytes, ulonglong2 x) {
  asm volatile("st.shared.v2.b64 [%0], {%1, %2};" :: "r"(shared_address(bytes)), "l"(x.x), "l"(x.y) : "memory");
}
)"},
    {"prefetch(", R"(
INLINE void prefetch(const u8* bytes) { asm volatile("prefetch.global.L2 [%0];" :: "l"(__cvta_generic_to_global(bytes))); }
)"},
    {"load_early(", R"(
// Volatile, so that it stays ahead of the wait. What streams past should not push the rest out of the first cache.
INLINE uint4 load_early(const u8* bytes) { LOAD_16_BYTES("ld.global.L1::no_allocate", bytes); }
)"},
    {"EarlierLaunches", R"(
// A launch may start while those before it still run, and must wait for them before it touches a buffer.
struct EarlierLaunches {
  // `zero` is always 0, but the compiler cannot tell: the loop stops it from moving read-only loads above the wait.
  u32 zero, may_run = 1;
  INLINE explicit EarlierLaunches(u32 hidden_zero) : zero(hidden_zero) {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
#endif
  }
  INLINE void wait() {
#if __CUDA_ARCH__ >= 900
    for (; may_run != 0; may_run = zero) asm volatile("griddepcontrol.wait;" : "+r"(zero) :: "memory");
#endif
  }
};
)"},
    {"local_id(", R"(
// Blocks are flat, since the driver allows only 64 threads on the third axis.
INLINE uint3 local_id() {
  const u32 index = threadIdx.x;
  __builtin_assume(index < kGroupSize);
  if (kGroupSize == kSizeX) return {index, 0, 0};
  return {index % kSizeX, index / kSizeX % kSizeY, index / (kSizeX * kSizeY)};
}
)"},
    {"cudaGraphSetConditional(", R"(
extern "C" __device__ void cudaGraphSetConditional(u64 condition, u32 value);
)"},
    {"quotient(", R"(
template <class T> INLINE T quotient(T a, T b) {
  return b == 0 ? T(0) : T(-1) < 0 && b == T(-1) ? T(0 - u64(a)) : T(a / b);
}
)"},
    {"modulo(", R"(
template <class T> INLINE T modulo(T a, T b) { return b == 0 || (T(-1) < 0 && b == T(-1)) ? T(0) : T(a % b); }
)"},
    {"extreme<", R"(
template <bool kMost, class T> INLINE T extreme(T a, T b) { return (kMost ? a < b : b < a) ? b : a; }
template <bool kMost> INLINE f64 extreme(f64 a, f64 b) {
  f64 x;
  if (kMost) asm("max.f64 %0, %1, %2;" : "=d"(x) : "d"(a), "d"(b));
  else asm("min.f64 %0, %1, %2;" : "=d"(x) : "d"(a), "d"(b));
  return a != a ? a : b != b ? b : x;
}
template <bool kMost> INLINE f32 extreme(f32 a, f32 b) {
  f32 x;
#if __CUDA_ARCH__ >= 800
  if (kMost) asm("max.NaN.f32 %0, %1, %2;" : "=f"(x) : "f"(a), "f"(b));
  else asm("min.NaN.f32 %0, %1, %2;" : "=f"(x) : "f"(a), "f"(b));
  return x;
#else
  if (kMost) asm("max.f32 %0, %1, %2;" : "=f"(x) : "f"(a), "f"(b));
  else asm("min.f32 %0, %1, %2;" : "=f"(x) : "f"(a), "f"(b));
  return a != a ? a : b != b ? b : x;
#endif
}
)"},
    {"minimum(", R"(template <class T> INLINE T minimum(T a, T b) { return extreme<false>(a, b); }
)"},
    {"maximum(", R"(template <class T> INLINE T maximum(T a, T b) { return extreme<true>(a, b); }
)"},
    {"to_integer<", R"(
// The instruction saturates, where a C++ conversion is undefined. Only from f32 to 32 bits does it make NaN into 0.
template <class T> INLINE T to_integer(f32 x) {
  T n;
  if constexpr (sizeof(T) < 4) {
    constexpr i32 least = T(-1) < 0 ? -(1 << (8 * sizeof(T) - 1)) : 0, most = least + (1 << 8 * sizeof(T)) - 1;
    n = T(min(max(to_integer<i32>(x), least), most));
  } else if constexpr (sizeof(T) == 4 && T(-1) < 0) asm("cvt.rzi.s32.f32 %0, %1;" : "=r"(n) : "f"(x));
  else if constexpr (sizeof(T) == 4) asm("cvt.rzi.u32.f32 %0, %1;" : "=r"(n) : "f"(x));
  else if constexpr (T(-1) < 0) asm("cvt.rzi.s64.f32 %0, %1;" : "=l"(n) : "f"(x));
  else asm("cvt.rzi.u64.f32 %0, %1;" : "=l"(n) : "f"(x));
  return sizeof(T) == 8 && x != x ? T(0) : n;
}
template <class T> INLINE T to_integer(f64 x) {
  T n;
  if constexpr (sizeof(T) < 4) n = to_integer<T>(f32(to_integer<i32>(x)));
  else if constexpr (sizeof(T) == 4 && T(-1) < 0) asm("cvt.rzi.s32.f64 %0, %1;" : "=r"(n) : "d"(x));
  else if constexpr (sizeof(T) == 4) asm("cvt.rzi.u32.f64 %0, %1;" : "=r"(n) : "d"(x));
  else if constexpr (T(-1) < 0) asm("cvt.rzi.s64.f64 %0, %1;" : "=l"(n) : "d"(x));
  else asm("cvt.rzi.u64.f64 %0, %1;" : "=l"(n) : "d"(x));
  return x != x ? T(0) : n;
}
)"},
    {"exp2_or_zero(", R"(
INLINE f32 exp2_or_zero(f32 x) {
  f32 power;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x));
  return power;
}
)"},
    {"from_f16(", R"(
INLINE f32 from_f16(f16 half) {
  f32 x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(half));
  return x;
}
)"},
    {"to_f16(", R"(
INLINE f16 to_f16(f32 x) {
  f16 half;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(x));
  return half;
}
)"},
    {"from_bf16(", R"(
INLINE f32 from_bf16(bf16 half) { return __uint_as_float(u32(half) << 16); }
)"},
    {"to_bf16(", R"(
INLINE bf16 to_bf16(f32 x) {
#if __CUDA_ARCH__ >= 800
  bf16 half;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(half) : "f"(x));
  return half;
#else
  const u32 bits = __float_as_uint(x);
  return x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
#endif
}
)"},
    {"count_turns<", R"(
// `U` is the unsigned form of `T`, in which no distance overflows.
template <class U, class T> INLINE U count_turns(T begin, T end, T step) {
  if (step > 0) return begin < end ? U(U(end) - U(begin) - 1) / U(step) + 1 : 0;
  return step < 0 && begin > end ? U(U(begin) - U(end) - 1) / U(0 - U(step)) + 1 : 0;
}
)"},
    {"step_towards<", R"(
template <class U, class T> INLINE T step_towards(T counter, T end, T step) {
  const bool arrives = step > 0 ? U(U(end) - U(counter)) <= U(step) : U(U(counter) - U(end)) <= U(0 - U(step));
  return arrives ? end : T(U(counter) + U(step));
}
)"},
    {"atomic_update<", R"(
// `U` is the unsigned type of the size of `T`.
template <class U, class T, class Combine> INLINE T atomic_update(u8* place, T value, Combine combine) {
  U seen = *reinterpret_cast<volatile U*>(place);
  for (;;) {
    const U next = bit_cast<U>(combine(bit_cast<T>(seen), value));
    const U found = next == seen ? seen : atomicCAS(reinterpret_cast<U*>(place), seen, next);
    if (found == seen) return bit_cast<T>(seen);
    seen = found;
  }
}
)"},
    {"atomic_add_f32(", R"(
// On global memory the instruction flushes subnormals. Beside a value of 2^-100 or more they are lost in rounding
// anyway, and no sum can be one.
INLINE f32 atomic_add_f32(u8* place, f32 value) {
  if (!(fabsf(value) < 0x1p-100f)) return atomicAdd(reinterpret_cast<f32*>(place), value);
  return atomic_update<u32>(place, value, [](f32 a, f32 b) { return __fadd_rn(a, b); });
}
)"},
    {" pin(", R"(
INLINE void pin_one(f32& sum) { asm volatile("" : "+f"(sum) :: "memory"); }
template <class... Sums> INLINE void pin(Sums&... sums) { (pin_one(sums), ...); }
)"},
    {"subgroup_", R"(
// The last subgroup is partial if the group's size is no multiple of 32.
INLINE u32 subgroup_lane() { return threadIdx.x % 32; }
INLINE u32 subgroup_id() { return threadIdx.x / 32; }
INLINE u32 subgroup_width() { return kGroupSize % 32 == 0 || subgroup_id() < kGroupSize / 32 ? 32 : kGroupSize % 32; }
INLINE u32 subgroup_mask() { return ~0u >> (32 - subgroup_width()); }
template <class T> INLINE T subgroup_shuffle(T x, u32 lane) { return T(__shfl_sync(subgroup_mask(), +x, lane % 32)); }
)"},
    {"subgroup_inclusive_scan(", R"(
template <class T, class Combine> INLINE T subgroup_inclusive_scan(T x, Combine combine) {
#pragma unroll
  for (u32 distance = 1; distance < 32; distance *= 2) {
    const T before = T(__shfl_up_sync(subgroup_mask(), +x, distance));
    if (subgroup_lane() >= distance) x = combine(before, x);
  }
  return x;
}
)"},
    {"subgroup_exclusive_scan(", R"(
template <class T, class Combine> INLINE T subgroup_exclusive_scan(T x, T identity, Combine combine) {
  const T before = T(__shfl_up_sync(subgroup_mask(), +subgroup_inclusive_scan(x, combine), 1));
  return subgroup_lane() == 0 ? identity : before;
}
)"},
    {"subgroup_reduce(", R"(
template <class T, class Combine> INLINE T subgroup_reduce(T x, Combine combine) {
  if (subgroup_width() < 32) return subgroup_shuffle(subgroup_inclusive_scan(x, combine), subgroup_width() - 1);
#pragma unroll
  for (u32 distance = 16; distance > 0; distance /= 2) x = combine(x, T(__shfl_xor_sync(~0u, +x, distance)));
  // Lanes combine in opposite orders, which decides the payload of a NaN in f64 and, on old cards, in a minimum.
  return sizeof(T) == 8 || __CUDA_ARCH__ < 800 ? subgroup_shuffle(x, 0) : x;
}
)"},
});

}  // namespace

std::string prelude_for(std::string_view code) {
  std::string needed;
  for (std::size_t index = kDefinitions.size(); index-- > 0;) {
    const Definition& definition = kDefinitions[index];
    if (code.find(definition.use) != std::string_view::npos || needed.find(definition.use) != std::string::npos) {
      needed.insert(0, definition.code);
    }
  }
  return std::string(kTypes) + needed;
}

}  // namespace reprise::cuda
