#include "cuda/kernel_choice.hpp"

#include <algorithm>

namespace lamina::detail {
namespace {

bool is_common_stack(const ray::Field& field) {
  return field.layout.is_aligned && !field.layout.has_gaps && field.voxels.type != VoxelType::rgb8;
}

bool is_common_volume(const ray::Volume& volume) {
  return volume.field.has_voxels() && is_common_stack(volume.field) && is_common_stack(volume.mask);
}

// A kernel that cannot sample exactly cannot search for a slice either.
bool needs_no_search(const ray::Field& field) { return field.layout.is_regular || field.layout.z_table != nullptr; }

bool is_filtered(const ray::Cast& cast, const ray::Volume& volume) {
  const ray::Field& field = volume.field;
  return field.sampling <= ray::Sampling::remapped && field.fetch_error == 0 && ray::is_nan(field.padding) &&
         needs_no_search(field) && needs_no_search(volume.mask) &&
         !(cast.needs_exact_values && is_extreme(volume.reduction));
}

bool is_material(const ray::Volume& volume) { return volume.appearance == ray::Appearance::material; }

bool takes_only_maxima(const ray::Cast& cast, std::span<const ray::Volume> volumes) {
  const auto suits = [&](const ray::Volume& volume) {
    return volume.reduction == ray::Reduction::maximum && is_plain(cast, volume) && is_common_volume(volume) &&
           volume.bricks_are_cells;
  };
  return cast.method == ray::Method::projection && cast.map.cells != nullptr && !cast.is_plane &&
         volumes.size() <= ray::max_inline_volumes && std::ranges::all_of(volumes, suits);
}

}  // namespace

ray::Generality choose_kernel(const ray::Cast& cast, std::span<const ray::Volume> volumes, bool has_partials) {
  using enum ray::Generality;
  const bool is_slab = has_partials || cast.main.field.voxels.first_z > 0;
  const ray::Generality least = generality_of(cast);
  if (least == plain && !is_slab) return plain;
  if (!is_slab && takes_only_maxima(cast, volumes)) return maxima;
  const bool are_common = volumes.size() <= ray::max_inline_volumes && std::ranges::all_of(volumes, is_common_volume);
  if (least != any) return are_common && is_filtered(cast, cast.main) ? common : one_volume;
  if (!are_common) return any;

  if (cast.method == ray::Method::projection) return layers;
  const bool suits_main = !is_material(cast.main) || is_filtered(cast, cast.main);
  return suits_main && std::ranges::none_of(volumes.subspan(1), is_material) ? layers : any;
}

ray::Generality choose_first_kernel(const ray::Cast& cast) {
  // With more volumes, another shares the main stack's bit in the map.
  if (cast.volume_count == 1 || cast.volume_count > ray::OccupancyMap::volume_bits || cast.map.cells == nullptr)
    return ray::Generality::any;
  ray::Cast main_alone = cast;
  main_alone.volume_count = 1;
  return choose_kernel(main_alone, {&main_alone.main, 1}, false);
}

}  // namespace lamina::detail
