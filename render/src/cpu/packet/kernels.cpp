// The CPU's vector kernels. Highway compiles this file once for each instruction set, and each time the stages of
// ray/stages/ get a vector of rays as their lane type.
#include <array>
#include <bit>
#include <cstring>
#include <utility>
#include <vector>

#include "cpu/host_voxels.hpp"
#include "cpu/packet_caster.hpp"

#include "lamina/detail/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/packet/kernels.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, as Highway requires.
#include <hwy/highway.h>

#undef LAMINA_LANES
#undef LAMINA_LANES_ONCE
// Without optimisation or with a sanitizer, inlining all stages would take minutes to compile and megabytes of stack.
#if defined(__OPTIMIZE__) && !defined(LAMINA_SANITIZED)
#define LAMINA_LANES HWY_INLINE
#else
#define LAMINA_LANES inline
#endif
#define LAMINA_LANES_ONCE HWY_NOINLINE

HWY_BEFORE_NAMESPACE();
// Inside `ray`, so that the stages find the frame's structs, while the lane types here hide those of one ray.
namespace lamina::ray::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128

detail::TileKernels packet_kernels() { return {}; }

#else

namespace {

// Each part builds on those before it.
#include "cpu/packet/lanes-inl.hpp"
//
#include "ray/stages/vector-inl.hpp"
//
#include "ray/stages/stages-inl.hpp"
//
#include "cpu/packet/reader-inl.hpp"
#include "cpu/packet/wave-inl.hpp"
//
#include "cpu/packet/composite_wave-inl.hpp"
#include "cpu/packet/projection_wave-inl.hpp"
//
#include "cpu/packet/tile-inl.hpp"
//
#include "cpu/packet/path_tile-inl.hpp"

void cast_tile(const Cast& cast, const Rect& tile, const Output& out, const SlabPass& pass) {
  (cast.method == Method::projection ? draw_tile<ProjectionWave> : draw_tile<CompositeWave>)(cast, tile, out, pass);
}

void trace_tile(const Cast& cast, const Rect& tile, const PathBatch& batch) { PathTile(cast, tile, batch).trace(); }

}  // namespace

detail::TileKernels packet_kernels() { return {cast_tile, trace_tile}; }

#endif

}  // namespace lamina::ray::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lamina::ray {

HWY_EXPORT(packet_kernels);

}  // namespace lamina::ray

lamina::detail::TileKernels lamina::detail::best_packet_kernels() {
  using namespace ray;  // NOLINT(google-build-using-namespace): Highway's macro names the table without its namespace.
  return HWY_DYNAMIC_DISPATCH(packet_kernels)();
}
#endif
