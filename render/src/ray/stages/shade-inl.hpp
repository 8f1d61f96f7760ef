// Stage 4, shade: lights a sample by its gradient. Gradients are along the main grid's axes, and scaled so that a
// length of 1 is too faint to count as a surface.

/// Makes the edge of a mask count as a surface.
inline constexpr float mask_gradient_scale = 100;

LAMINA_LANES Float squared_length(const Shading& shading, const Float3& gradient) {
  const Float3 in_patient = multiply(shading.to_patient, gradient);
  return dot(in_patient, in_patient);
}

/// For a premultiplied colour. Where there is no gradient there is no surface, and the colour is lit in full.
LAMINA_LANES Rgba lit(const Shading& shading, const Rgba& color, const Float3& gradient, const Float3& step) {
  const Float squared = squared_length(shading, gradient);
  // Next to a NaN or an infinity there is no gradient either.
  const Bool has_gradient = squared > 1e-12F && squared < 1e36F;
  const Float cosine = magnitude(dot(gradient, step) * shading.step_scale) * inverse_root(squared);
  const Float facing = select(has_gradient, lesser(1.0F, cosine), 1.0F);
  const Float surface = select(has_gradient, quotient(squared, squared + 1.0F), 0.0F);
  const Float light = shading.ambient + shading.diffuse * mix(1.0F, facing, surface);
  const Float shine = shading.specular * surface * color.a * power(facing, shading.specular_power);
  return {lesser(color.a, color.r * light + shine), lesser(color.a, color.g * light + shine),
          lesser(color.a, color.b * light + shine), color.a};
}

/// The gradient of a volume of material, at a point of its own grid.
template <class Reader>
LAMINA_LANES Float3 material_gradient(const Volume& volume, const Float3& p, Bool active) {
  const Float3 gradient = gradient_at<Reader>(volume.field, p, volume.gradient_scale, active);
  return Reader::is_plain ? gradient : gradient_on_main_grid(volume.field, gradient);
}

/// The factor that a volume's gradient opacity has for a gradient.
LAMINA_LANES Float gradient_density(const Shading& shading, const Volume& volume, const Float3& gradient, Bool active) {
  const Float per_mm = square_root(squared_length(shading, gradient)) * volume.gradient_per_mm;
  return opacity_at(volume.gradient_opacity, greater(0.0F, per_mm), active);
}

/// Where a mask hides material just before `t`, the surface is the mask's. Elsewhere this returns `gradient`.
template <class Reader>
LAMINA_LANES_ONCE Float3 mask_surface(const Volume& volume, Float3 before, Float3 p, Float3 gradient, Bool active) {
  Bool is_cut = is_masked<Reader>(volume, before, active);
  if (!any(is_cut)) return gradient;
  const Float value = sample_by_slices<Reader>(volume.field, on_grid_of(volume.field, before), is_cut, true);
  is_cut = opacity_at(volume.transfer, value, is_cut) > 0.0F;
  const Float3 of_mask = mask_gradient<Reader>(volume.mask, on_grid_of(volume.mask, p), is_cut);
  return select(is_cut, of_mask * mask_gradient_scale, gradient);
}

/// A material's gradient, corrected where the surface at `t` is that of a cut. `ray` is on the main grid, and enters
/// the volume at `begin`.
template <class Reader>
LAMINA_LANES Float3 with_cut_surfaces(const Volume& volume, const Ray& ray, Float begin, Float t, Float3 gradient,
                                      Bool at_edge) {
  if constexpr (!Reader::is_plain) {
    constexpr float surface_depth = 2;
    // On the volume's face itself, rounding would decide whether a point is inside the mask.
    constexpr float face_margin = 0.05F;
    if (volume.has_caps) gradient = select(t <= begin + 1e-3F, Float3{}, gradient);
    if (volume.mask.has_voxels() && any(at_edge)) {
      const Float3 before = ray.at(greater(begin + face_margin, t - surface_depth));
      return mask_surface<Reader>(volume, before, ray.at(t), gradient, at_edge);
    }
  }
  return gradient;
}
