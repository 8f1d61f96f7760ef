#include "storage/series_library.hpp"

#include <algorithm>
#include <array>
#include <variant>

#include "lamina/cores.hpp"
#include "lamina/load_labels.hpp"

namespace lamina::viewer {
namespace {

using detail::MadeStacks;

constexpr std::int64_t max_preview_voxels = 1 << 27;
// A volume, its labels and four fused volumes.
constexpr std::size_t scans_of_a_frame = 6;

std::string key_of(const detail::SeriesChoice& choice) {
  return choice.id + " " + std::to_string(choice.frame) + (choice.suv ? " suv" : "");
}

std::string labels_key_of(const detail::SeriesChoice& choice) { return key_of({choice.id, choice.frame}) + " labels"; }

MadeStacks made_from(const SeriesEntry& entry, std::vector<Stack> stacks, std::vector<std::string> warnings) {
  for (std::string& warning : warnings) warning = without_folder(warning, entry.folder);
  return {std::move(stacks), std::move(warnings)};
}

const Catalog& catalog_of(const SeriesEntry& entry) {
  if (const Catalog* catalog = std::get_if<Catalog>(&entry.data)) return *catalog;
  throw InvalidArgument("an RT structure set has contours and no image; show it as the labels of its scan");
}

std::string patient_id_of(const SeriesEntry& entry) {
  const Catalog* catalog = std::get_if<Catalog>(&entry.data);
  return catalog != nullptr ? catalog->series_at(entry.series).patient.id : "";
}

Stack copy_of(const Stack& stack) {
  const Snapshot source = stack.snapshot();
  const Extent extent = source.extent();
  Stack copy = Stack::allocate(source.voxel_type(), extent, source.placement().geometry(), source.metadata());
  const std::size_t row_bytes = extent.width * voxel_bytes(source.voxel_type());
  Edit edit = copy.edit();
  for (int z = 0; z < extent.depth; ++z) {
    const Slice& slice = source.slices()[z];
    std::byte* rows = edit.bytes(z).data();
    for (int y = 0; y < extent.height; ++y) std::copy_n(slice.row(y), row_bytes, rows + y * row_bytes);
    edit.set_rescale(z, slice.rescale);
  }
  return copy;
}

}  // namespace

SeriesLibrary::SeriesLibrary(const ViewerOptions& options)
    : threads_(options.renderer.threads),
      map_large_files_(options.map_large_files),
      decoder_command_(options.decoder_command),
      scans_({usable_memory_bytes() / 4, scans_of_a_frame}),
      derived_(usable_memory_bytes()) {}

LoadOptions SeriesLibrary::load_options(LoadOptions options, const Request& request) const {
  options.threads = threads_;
  options.map_large_files = map_large_files_;
  options.decoder_command = decoder_command_;
  options.as_needed = true;
  options.stop = request.stop;
  options.progress = request.progress();
  return options;
}

MadeStacks SeriesLibrary::load_unplaced(const detail::SeriesChoice& choice, const Request& request) {
  const SeriesEntry& entry = list_.entry_of(choice.id);
  if (const Stack* first = std::get_if<Stack>(&entry.data)) {
    const bool is_further = choice.frame > 0 && choice.frame <= std::ssize(entry.more_channels);
    const Stack& stack = is_further ? entry.more_channels[choice.frame - 1] : *first;
    if (!entry.is_live || !choice.transform || stack.pyramid()) return {{stack}};
    // A moved stack shares the slices, but an edit of the live one would not wait for those who read it.
    return derived_.get(DerivedStacks::Kind::lasting, key_of(choice) + " at " + std::to_string(stack.version()),
                        request.stop, [&] { return MadeStacks{{copy_of(stack)}}; });
  }
  return scans_.get(key_of(choice), request.stop, [&] {
    const LoadOptions options =
        load_options({.series = entry.series, .frame = choice.frame, .suv = choice.suv}, request);
    const LoadResult result = entry.hiding_folder([&] { return catalog_of(entry).load(options); });
    return made_from(entry, {result.stack}, result.warnings);
  });
}

Stack SeriesLibrary::load(const detail::SeriesChoice& choice, const Request& request) {
  return builder(request).placed(load_unplaced(choice, request).stacks.front(), choice);
}

MadeStacks SeriesLibrary::load_label_maps(const detail::SeriesChoice& choice,
                                          const std::optional<detail::SeriesChoice>& scan, const Request& request) {
  const SeriesEntry& entry = list_.entry_of(choice.id);
  if (std::holds_alternative<Stack>(entry.data)) {
    MadeStacks maps = load_unplaced(choice, request);
    maps.stacks.insert(maps.stacks.end(), entry.more_labels.begin(), entry.more_labels.end());
    return maps;
  }
  const auto read = [&](const LabelSource& source, const std::optional<Stack>& drawn_on) {
    const LabelOptions options{.scan = drawn_on,
                               .patient_id = drawn_on ? patient_id_of(list_.entry_of(scan.value().id)) : "",
                               .loading = load_options({}, request)};
    const LabelResult result = entry.hiding_folder([&] { return load_labels(std::array{source}, options); });
    return made_from(entry, result.maps, result.warnings);
  };
  if (const Catalog* catalog = std::get_if<Catalog>(&entry.data)) {
    return scans_.get(labels_key_of(choice), request.stop, [&] {
      return read({catalog->files(entry.series).front(), *catalog, entry.series, choice.frame}, std::nullopt);
    });
  }
  const LabelSource contours{std::get<StructureSets>(entry.data).path};
  if (!scan) return read(contours, std::nullopt);
  const Stack drawn_on = load_unplaced({scan->id, scan->frame, scan->suv}, request).stacks.front();
  const std::string grid = scan->id + " " + std::to_string(drawn_on.snapshot().layout_version());
  return scans_.get(choice.id + " on " + grid, request.stop, [&] { return read(contours, drawn_on); });
}

MadeStacks SeriesLibrary::load_region(const detail::RegionChoice& region, const Request& request) {
  return builder(request).region(load_unplaced(region.source, request).stacks.front(), region);
}

LoadedContent SeriesLibrary::load_content(const detail::PaneContent& content, const Request& request) {
  std::vector<std::string> warnings;
  const auto noted = [&](MadeStacks made) {
    warnings.insert(warnings.end(), made.warnings.begin(), made.warnings.end());
    return std::move(made.stacks);
  };
  const auto stack_of = [&](const detail::SeriesChoice& choice) {
    return noted(load_unplaced(choice, request)).front();
  };
  detail::PaneStacks stacks{stack_of(content.volume)};
  if (content.labels) stacks.layers.set_label_maps(noted(load_label_maps(*content.labels, content.volume, request)));
  if (content.fused) stacks.layers.fused = stack_of(*content.fused);
  for (const int frame : content.more_channels)
    stacks.layers.volumes.push_back({stack_of({content.volume.id, frame, false, content.volume.transform})});
  for (const detail::SeriesChoice& choice : content.more_fused) stacks.layers.volumes.push_back({stack_of(choice)});
  if (content.region) stacks.region_source = load_unplaced(content.region->source, request).stacks.front();
  if (content.region_cut) stacks.region_cut_source = load_unplaced(content.region_cut->source, request).stacks.front();
  return {builder(request).build(content, stacks), content.more_channels.size(), content.more_fused.size(),
          std::move(warnings)};
}

Stack SeriesLibrary::preview(const std::string& id, const Request& request) {
  const SeriesEntry& entry = list_.entry_of(id);
  if (const Stack* stack = std::get_if<Stack>(&entry.data)) return *stack;
  const Catalog& catalog = catalog_of(entry);
  const SeriesInfo& info = catalog.series()[entry.series];
  if (info.format != "DICOM" && info.levels.empty()) {
    if (const std::optional<Stack> loaded = scans_.find(key_of({id}))) return *loaded;
    if (const std::optional<Stack> map = scans_.find(labels_key_of({id})); map && !info.has_palette) return *map;
    if (info.extent.voxel_count() > max_preview_voxels) throw Unsupported("the series is too large to preview");
  }
  const LoadOptions options = load_options({.series = entry.series, .preview = true}, request);
  return entry.hiding_folder([&] { return catalog.load(options).stack; });
}

}  // namespace lamina::viewer
