// The C API for listing, loading and saving files.
#include "files.hpp"

#include "arguments.hpp"
#include "stop.hpp"

lamina_catalog::lamina_catalog(const lamina::Catalog& opened) : catalog(opened) {
  std::vector<std::string> messages;
  for (const lamina::SkippedFile& file : catalog.skipped()) messages.push_back(file.message());
  skipped = c::join_lines(messages);
  for (const lamina::SeriesInfo& series : catalog.series()) warnings.push_back(c::join_lines(series.warnings));
}

namespace lamina::c {

LoadOptions load_options_of(const lamina_load_options& given) {
  LoadOptions own{.series = given.series,
                  .frame = given.frame,
                  .threads = given.threads,
                  .suv = given.suv != 0,
                  .map_large_files = given.map_large_files != 0,
                  .decoder_command = strings_of(given.decoder_command),
                  .palette_indices = given.palette_indices != 0,
                  .level = given.level,
                  .as_needed = given.as_needed != 0};
  const Extent count{given.box_count[0], given.box_count[1], given.box_count[2]};
  if (count != Extent{}) own.box = {{given.box_first[0], given.box_first[1], given.box_first[2]}, count};
  return own;
}

SaveOptions save_options_of(const lamina_save_options& given) {
  SaveOptions own{.threads = given.threads};
  if (given.zarr_version != nullptr) own.zarr_version = parse_zarr_version(given.zarr_version);
  return own;
}

namespace {

template <class Load>
lamina_status load_with(const lamina_load_options* options, lamina_stack** stack, char** warnings, const Load& load) {
  return guarded([&] {
    LAMINA_REQUIRED(stack);
    const lamina_load_options given = read_struct(options);
    const StopScope stop(given.stop);
    LoadOptions own = load_options_of(given);
    own.stop = stop.token;
    const LoadResult result = load(own);
    set_stacks(stack, {result.stack}, warnings, result.warnings);
  });
}

}  // namespace
}  // namespace lamina::c

lamina_status lamina_catalog_open(const char* path, const lamina_open_options* options, lamina_catalog** catalog) {
  return c::create(catalog, [&] {
    const lamina_open_options given = c::read_struct(options);
    const c::StopScope stop(given.stop);
    lamina::OpenOptions own{.threads = given.threads, .confined = given.confined != 0, .stop = stop.token};
    if (c::vec_of(given.spacing_mm) != lamina::Vec3{}) own.spacing_mm = c::vec_of(given.spacing_mm);
    own.cache = lamina::ChunkCache(given.cache_bytes);
    return lamina::Catalog::open(LAMINA_REQUIRED(path), own);
  });
}

lamina_status lamina_catalog_get_series_count(const lamina_catalog* catalog, int32_t* series_count) {
  return c::guarded(
      [&] { *LAMINA_REQUIRED(series_count) = static_cast<int32_t>(LAMINA_REQUIRED(catalog)->warnings.size()); });
}

lamina_status lamina_catalog_get_series(const lamina_catalog* catalog, int32_t index, lamina_series_info* info) {
  return c::guarded([&] {
    const auto all = LAMINA_REQUIRED(catalog)->catalog.series();
    const lamina::SeriesInfo& series = all[c::enum_of(index, all.size() - 1, "series")];
    c::write_struct(info, {.description = series.description.c_str(),
                           .format = series.format.c_str(),
                           .modality = series.modality.c_str(),
                           .voxel_type = static_cast<int32_t>(series.voxel_type),
                           .width = series.extent.width,
                           .height = series.extent.height,
                           .depth = series.extent.depth,
                           .frames = series.frames,
                           .spacing_mm = {series.spacing_mm.x, series.spacing_mm.y, series.spacing_mm.z},
                           .warnings = catalog->warnings[index].c_str(),
                           .has_palette = series.has_palette ? 1 : 0,
                           .channel_count = static_cast<int32_t>(series.channels.size()),
                           .level_count = static_cast<int32_t>(series.levels.size()),
                           .times = series.times()});
  });
}

lamina_status lamina_catalog_get_skipped(const lamina_catalog* catalog, const char** skipped) {
  return c::guarded([&] { *LAMINA_REQUIRED(skipped) = LAMINA_REQUIRED(catalog)->skipped.c_str(); });
}

lamina_status lamina_catalog_load(const lamina_catalog* catalog, const lamina_load_options* options,
                                  lamina_stack** stack, char** warnings) {
  return c::load_with(options, stack, warnings, [&](const lamina::LoadOptions& own) {
    lamina::LoadResult result = LAMINA_REQUIRED(catalog)->catalog.load(own);
    const std::vector<std::string>& known = catalog->catalog.series()[own.series].warnings;
    result.warnings.insert(result.warnings.begin(), known.begin(), known.end());
    return result;
  });
}

void lamina_catalog_release(lamina_catalog* catalog) { delete catalog; }

lamina_status lamina_load(const char* path, const lamina_load_options* options, lamina_stack** stack, char** warnings) {
  return c::load_with(options, stack, warnings,
                      [&](const lamina::LoadOptions& own) { return lamina::load(LAMINA_REQUIRED(path), own); });
}

lamina_status lamina_save(const char* path, lamina_stack* const* frames, int32_t frame_count,
                          const lamina_save_options* options, char** warnings) {
  return c::guarded([&] {
    const lamina_save_options given = c::read_struct(options);
    const std::vector<lamina::Stack> stacks = c::stacks_of(frames, "frames", frame_count, "frame_count", INT32_MAX);
    const c::StopScope stop(given.stop);
    lamina::SaveOptions own = c::save_options_of(given);
    own.stop = stop.token;
    const std::vector<std::string> changes = lamina::save(LAMINA_REQUIRED(path), stacks, own);
    c::set_warnings(warnings, changes);
  });
}

int lamina_serve_decoder() {
  int code = 1;
  c::guarded([&] { code = lamina::serve_decoder(); });
  return code;
}
