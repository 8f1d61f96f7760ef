// The C API for channels, pyramids and converting files.
#include "arguments.hpp"
#include "files.hpp"
#include "stop.hpp"

lamina_status lamina_catalog_get_channel(const lamina_catalog* catalog, int32_t series, int32_t channel,
                                         lamina_channel_info* info) {
  return c::guarded([&] {
    const auto& own = c::item_at(LAMINA_REQUIRED(catalog)->catalog.series_at(series).channels, channel, "channel");
    const auto [width, level] = own.window.value_or(lamina::Window{0, 0});
    c::write_struct(info, {.name = own.name.c_str(),
                           .index = own.index,
                           .color = c::packed_color(own.color),
                           .low = level - width / 2,
                           .high = level + width / 2});
  });
}

lamina_status lamina_catalog_get_frame(const lamina_catalog* catalog, int32_t series, int32_t time, int32_t channel,
                                       int32_t* frame) {
  return c::guarded(
      [&] { *LAMINA_REQUIRED(frame) = LAMINA_REQUIRED(catalog)->catalog.series_at(series).frame_of(time, channel); });
}

lamina_status lamina_catalog_load_channels(const lamina_catalog* catalog, const lamina_load_options* options,
                                           lamina_stack** stacks, int32_t stack_count, char** warnings) {
  return c::guarded([&] {
    LAMINA_REQUIRED(stacks);
    const lamina_load_options given = c::read_struct(options);
    const lamina::SeriesInfo& series = LAMINA_REQUIRED(catalog)->catalog.series_at(given.series);
    if (stack_count != series.channel_count())
      throw lamina::InvalidArgument(
          lamina::detail::text("stack_count is ", stack_count, "; it must be ", series.channel_count()));
    const c::StopScope stop(given.stop);
    lamina::LoadOptions own = c::load_options_of(given);
    own.stop = stop.token;
    std::vector<std::string> lines = series.warnings;
    std::vector<lamina::Stack> channels;
    for (const lamina::LoadResult& channel : catalog->catalog.load_channels(own)) {
      channels.push_back(channel.stack);
      for (const std::string& line : channel.warnings) {
        if (std::ranges::count(lines, line) == 0) lines.push_back(line);
      }
    }
    c::set_stacks(stacks, channels, warnings, lines);
  });
}

lamina_status lamina_catalog_get_level(const lamina_catalog* catalog, int32_t series, int32_t level,
                                       lamina_level_info* info) {
  return c::guarded([&] {
    const auto& [extent, geometry, chunk] =
        c::item_at(LAMINA_REQUIRED(catalog)->catalog.series_at(series).levels, level, "level");
    c::write_struct(info, {.size = {extent.width, extent.height, extent.depth},
                           .chunk = {chunk.width, chunk.height, chunk.depth},
                           .spacing_mm = {geometry.spacing_mm.x, geometry.spacing_mm.y, geometry.spacing_mm.z}});
  });
}

lamina_status lamina_convert(const lamina_catalog* catalog, const char* path, const lamina_load_options* loading,
                             int32_t frames, const lamina_save_options* saving, char** warnings) {
  return c::guarded([&] {
    const lamina_save_options given = c::read_struct(saving);
    const c::StopScope stop(given.stop);
    lamina::ConvertOptions options{c::load_options_of(c::read_struct(loading)),
                                   c::enum_of(frames, lamina::ConvertedFrames::one, "choice of frames"),
                                   c::save_options_of(given)};
    options.save.stop = stop.token;
    std::vector<std::string> lines = LAMINA_REQUIRED(catalog)->catalog.series_at(options.load.series).warnings;
    for (std::string& line : lamina::convert(catalog->catalog, LAMINA_REQUIRED(path), options))
      lines.push_back(std::move(line));
    c::set_warnings(warnings, lines);
  });
}
