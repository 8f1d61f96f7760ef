#include "lamina/detail/pane_layers.hpp"

#include <algorithm>
#include <string_view>
#include <type_traits>
#include <variant>

#include "lamina/alignment.hpp"
#include "lamina/curve.hpp"
#include "lamina/detail/cancellation.hpp"
#include "lamina/detail/checksum.hpp"
#include "lamina/pyramid.hpp"
#include "lamina/table_mask.hpp"

namespace lamina::detail {
namespace {

using Kind = DerivedCache::Kind;

// The key of a derived stack: a hash of the operation and all that it depends on.
class DerivedKey {
 public:
  explicit DerivedKey(std::string_view operation) { sum_.add(operation); }

  template <class... Values>
  DerivedKey& with(const Values&... values) {
    (add(values), ...);
    return *this;
  }

  [[nodiscard]] std::string text() const { return sum_.hex(); }

 private:
  template <class Number>
  requires std::is_arithmetic_v<Number>
  void add(Number number) { sum_.add({reinterpret_cast<const char*>(&number), sizeof number}); }
  template <class Value>
  void add(const std::optional<Value>& value) {
    add(value.has_value());
    if (value) add(*value);
  }
  template <class Value>
  void add(const std::vector<Value>& values) {
    add(values.size());
    for (const Value& value : values) add(value);
  }
  void add(const Vec3& v) { with(v.x, v.y, v.z); }
  // The version makes the key change with a live stack.
  void add(const Stack& stack) { with(stack.id(), stack.version()); }
  void add(const RigidTransform& t) { with(t.rotation[0], t.rotation[1], t.rotation[2], t.translation_mm); }
  void add(const Lasso& lasso) { with(lasso.outline_mm, lasso.direction, lasso.eye_mm, lasso.keep_inside); }
  void add(const RegionStep& step) {
    add(step.index());
    if (const auto* g = std::get_if<Growth>(&step))
      with(g->seed_mm, g->radius_mm, g->low, g->high, g->share_of_maximum);
    if (const auto* s = std::get_if<Stroke>(&step)) with(s->points_mm, s->radius_mm, s->normal, s->erases);
  }

  Checksum sum_;
};

// A mask of one voxel, which shows all that is within the placement's box.
Stack box_mask(const Placement& placement) {
  const auto [low, high] = placement.grid_bounds();
  const Geometry& own = placement.geometry();
  const Vec3 sides = high - low;
  Stack mask = Stack::allocate(VoxelType::uint8, {1, 1, 1},
                               {{own.spacing_mm.x * sides.x, own.spacing_mm.y * sides.y, own.spacing_mm.z * sides.z},
                                placement.center_mm(),
                                own.x_axis,
                                own.y_axis,
                                own.z_axis});
  mask.edit().voxels<std::uint8_t>(0).front() = 1;
  return mask;
}

}  // namespace

Layers OverlayCuts::applied_to(Layers layers) const {
  if (fused_mask && layers.fused) {
    layers.volumes.insert(layers.volumes.begin() + static_cast<std::ptrdiff_t>(fused_place),
                          {*layers.fused, fused_mask});
    layers.fused.reset();
  }
  if (labels_mask) {
    for (const Stack& map : layers.label_maps()) layers.volumes.push_back({map, labels_mask});
    layers.set_label_maps({});
  }
  return layers;
}

Scene OverlayCuts::applied_to(Scene scene, const Layers& uncut) const {
  if (!fused_mask && !labels_mask) return scene;
  scene.volumes.resize(uncut.volumes.size());
  if (fused_mask && uncut.fused) {
    scene.volumes.insert(scene.volumes.begin() + static_cast<std::ptrdiff_t>(fused_place),
                         {.transform = scene.transform, .fusion = scene.fusion});
  }
  if (labels_mask)
    scene.volumes.insert(scene.volumes.end(), uncut.label_maps().size(),
                         {.transform = scene.transform, .labels = scene.labels});
  return scene;
}

MadeStacks PaneBuilder::derived(Kind kind, const std::string& key, const std::function<MadeStacks()>& make) const {
  check_not_stopped(stop_);
  return cache_ != nullptr ? cache_->get(kind, key, stop_, make) : make();
}

Stack PaneBuilder::placed(const Stack& stack, const SeriesChoice& choice, bool is_labels) const {
  return placed(stack, choice, is_labels, Kind::lasting);
}

Stack PaneBuilder::placed(const Stack& stack, const SeriesChoice& choice, bool is_labels, Kind kind) const {
  Stack result = stack;
  if (const std::optional<RigidTransform>& transform = choice.transform) {
    const auto make = [&] { return MadeStacks{{moved(stack, *transform)}}; };
    result = derived(kind, DerivedKey("moved").with(stack, *transform).text(), make).stacks.front();
  }
  if (!choice.curve) return result;
  const CurveChoice& curve = *choice.curve;
  const auto make = [&] {
    const StraightenOptions options{.width_mm = curve.width_mm,
                                    .nearest = is_labels ? std::optional(true) : std::nullopt,
                                    .threads = threads_,
                                    .stop = stop_};
    return MadeStacks{{straighten(result, Curve(curve.points_mm), options)}};
  };
  const std::string key = DerivedKey("straightened").with(result, curve.points_mm, curve.width_mm, is_labels).text();
  return derived(kind, key, make).stacks.front();
}

MadeStacks PaneBuilder::region(const Stack& source, const RegionChoice& choice) const {
  const Stack scan = placed(source, {.transform = choice.source.transform});
  return derived(Kind::region, DerivedKey("region").with(scan, choice.steps).text(), [&] {
    const auto made = make_region(scan, choice.steps, stop_);
    return MadeStacks{{made.labels}, made.warnings, made.threshold};
  });
}

Stack PaneBuilder::shown_region(const Stack& source, const RegionChoice& choice, const SeriesChoice& volume) const {
  return placed(region(source, choice).stacks.front(), {.curve = volume.curve}, true, Kind::region);
}

std::optional<Stack> PaneBuilder::cut_by_lassos(const Stack& stack, const std::optional<Stack>& earlier,
                                                const std::vector<Lasso>& lassos) const {
  if (lassos.empty()) return earlier;
  // A lasso's mask does not depend on the voxels.
  DerivedKey key("lassos");
  key.with(stack.id(), stack.snapshot().layout_version(), earlier);
  std::vector<std::string> keys;
  keys.reserve(lassos.size());
  for (const Lasso& lasso : lassos) keys.push_back(key.with(lasso).text());
  // The mask after each cut is kept, so adding a cut and undoing one are both fast.
  const std::function<Stack(std::size_t)> after = [&](std::size_t i) {
    const auto make = [&] {
      const std::optional<Stack> before = i > 0 ? after(i - 1) : earlier;
      check_not_stopped(stop_);
      return MadeStacks{{lasso_mask(overview_of(stack, max_overview_voxels, stop_), lassos[i], before, threads_)}};
    };
    return derived(Kind::lasting, keys[i], make).stacks.front();
  };
  return after(lassos.size() - 1);
}

std::optional<Stack> PaneBuilder::main_mask(const PaneContent& content, const PaneStacks& stacks,
                                            const Stack& shown) const {
  std::optional<Stack> mask = stacks.layers.mask;
  if (content.remove_table && !mask) {
    const auto make = [&] { return MadeStacks{{table_mask(stacks.volume, threads_)}}; };
    mask = derived(Kind::lasting, DerivedKey("table").with(stacks.volume).text(), make).stacks.front();
  }
  if (mask) mask = placed(*mask, content.volume, true);
  mask = cut_by_lassos(shown, mask, content.lassos);
  if (!content.region_cut) return mask;
  const Stack labels = shown_region(stacks.region_cut_source.value(), *content.region_cut, content.volume);
  const auto make = [&] {
    const Stack grid = overview_of(shown, max_overview_voxels, stop_);
    return MadeStacks{{region_mask(grid, labels, content.cut_keeps_region, mask, threads_)}};
  };
  const std::string key = DerivedKey("region cut").with(shown, labels, content.cut_keeps_region, mask).text();
  return derived(Kind::region, key, make).stacks.front();
}

OverlayCuts PaneBuilder::overlay_cuts(const PaneContent& content, const PaneLayers& pane) const {
  // The labels and the fused stack show only within the volume, so one mask on its grid serves for all.
  const auto lassos_mask = [&] { return cut_by_lassos(pane.stack, std::nullopt, content.lassos); };
  OverlayCuts cuts;
  if (content.lassos_cut_labels && (pane.layers.labels || content.region)) cuts.labels_mask = lassos_mask();
  if (!pane.layers.fused) return cuts;
  if (content.lassos_cut_fused) cuts.fused_mask = cuts.labels_mask ? cuts.labels_mask : lassos_mask();
  // `Layers::fused` is drawn over all further volumes. So if a region or labels are among those, the fused stack must
  // become a further volume too, with a mask that cuts nothing.
  if (!cuts.fused_mask && (content.region || cuts.labels_mask)) {
    const auto make = [&] { return MadeStacks{{box_mask(pane.stack.placement())}}; };
    cuts.fused_mask = derived(Kind::lasting, DerivedKey("box").with(pane.stack).text(), make).stacks.front();
  }
  return cuts;
}

PaneLayers PaneBuilder::build(const PaneContent& content, const PaneStacks& stacks) const {
  PaneLayers pane{placed(stacks.volume, content.volume), stacks.layers};
  Layers& layers = pane.layers;
  layers.mask = main_mask(content, stacks, pane.stack);
  // An overlay that the content does not name still follows the volume's curve.
  const SeriesChoice unnamed{.curve = content.volume.curve};
  LabelMaps maps = layers.label_maps();
  for (Stack& map : maps) map = placed(map, content.labels.value_or(unnamed), true);
  layers.set_label_maps(maps);
  if (layers.fused) layers.fused = placed(*layers.fused, content.fused.value_or(unnamed));

  pane.cuts = overlay_cuts(content, pane);

  const std::size_t channels = content.more_channels.size();
  const std::size_t named = channels + content.more_fused.size();
  for (std::size_t i = 0; i < layers.volumes.size(); ++i) {
    VolumeLayer& volume = layers.volumes[i];
    const SeriesChoice& choice = i < channels ? content.volume : i < named ? content.more_fused[i - channels] : unnamed;
    volume.stack = placed(volume.stack, choice);
    if (volume.mask) volume.mask = placed(*volume.mask, choice, true);
    if (i < channels) {
      volume.mask = layers.mask;
    } else if (i < named && content.lassos_cut_fused) {
      volume.mask = cut_by_lassos(volume.stack, volume.mask, content.lassos);
    }
  }
  pane.cuts.fused_place = std::min(named, layers.volumes.size());
  if (content.region) {
    layers.volumes.insert(
        layers.volumes.begin() + static_cast<std::ptrdiff_t>(pane.cuts.fused_place),
        {shown_region(stacks.region_source.value(), *content.region, content.volume), pane.cuts.labels_mask});
  }
  return pane;
}

}  // namespace lamina::detail
