// Highway compiles this file once for each instruction set. Each lane follows a ray by the rules of ray/march.hpp and
// ray/project.hpp.
#include <algorithm>
#include <array>
#include <cstring>

#include "cpu/packet_caster.hpp"
#include "ray/project.hpp"

#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/packet/kernels.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, as Highway requires.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lamina::detail::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128

PacketKernel packet_kernel() { return nullptr; }
PlaneKernel plane_kernel() { return nullptr; }

#else

namespace {

// Each part builds on those before it.
#include "cpu/packet/lanes-inl.hpp"
//
#include "cpu/packet/bricks-inl.hpp"
#include "cpu/packet/field-inl.hpp"
#include "cpu/packet/material-inl.hpp"
#include "cpu/packet/wave-inl.hpp"
//
#include "cpu/packet/march-inl.hpp"
#include "cpu/packet/plane-inl.hpp"
#include "cpu/packet/project-inl.hpp"

void shoot(const ray::Cast& cast, const PacketVoxels& voxels, std::span<const ray::Ray> rays, ray::Shot* shots) {
  const Field field(voxels, cast.volumes[ray::main_role].layout);
  (cast.method == ray::Method::composite ? composite : maximum)(cast, field, rays, shots);
}

}  // namespace

PacketKernel packet_kernel() { return shoot; }
PlaneKernel plane_kernel() { return draw_plane; }

#endif

}  // namespace lamina::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lamina::detail {

HWY_EXPORT(packet_kernel);
HWY_EXPORT(plane_kernel);

PacketKernel best_packet_kernel() { return HWY_DYNAMIC_DISPATCH(packet_kernel)(); }
PlaneKernel best_plane_kernel() { return HWY_DYNAMIC_DISPATCH(plane_kernel)(); }

}  // namespace lamina::detail
#endif
