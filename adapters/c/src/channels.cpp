// The C API for channels, pyramids and converting files.
#include "files.hpp"
#include "handles.hpp"
#include "lamina/detail/printable.hpp"
#include "lamina_channels.h"
#include "stop.hpp"

namespace lamina::c {
namespace {

std::uint32_t packed_color(Rgb8 color) { return color.r << 16U | color.g << 8U | color.b; }

template <class Item>
const Item& item_of_series(const std::vector<Item>& items, int32_t index, const char* noun) {
  if (index < 0 || index >= std::ssize(items))
    throw InvalidArgument(detail::text("there is no ", noun, " ", index, "; the series has ", items.size()));
  return items[index];
}

}  // namespace
}  // namespace lamina::c

lamina_status lamina_catalog_get_channel(const lamina_catalog* catalog, int32_t series, int32_t channel,
                                         lamina_channel_info* info) {
  return c::guarded([&] {
    const auto& own =
        c::item_of_series(LAMINA_REQUIRED(catalog)->catalog.series_at(series).channels, channel, "channel");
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
    std::vector<std::unique_ptr<lamina_stack>> handles;
    for (const lamina::LoadResult& channel : catalog->catalog.load_channels(own)) {
      handles.push_back(std::make_unique<lamina_stack>(lamina_stack{channel.stack}));
      for (const std::string& line : channel.warnings) {
        if (std::ranges::count(lines, line) == 0) lines.push_back(line);
      }
    }
    if (warnings != nullptr) *warnings = c::new_text(c::join_lines(lines)).release();
    for (std::size_t i = 0; i < handles.size(); ++i) stacks[i] = handles[i].release();
  });
}

lamina_status lamina_stack_set_channel(lamina_stack* stack, const lamina_channel_info* info) {
  return c::guarded([&] {
    const lamina_channel_info given = c::read_struct(LAMINA_REQUIRED(info));
    lamina::Metadata metadata = LAMINA_REQUIRED(stack)->stack.metadata();
    if (!metadata.channel) metadata.has_orientation = false;
    const auto byte = [&](unsigned shift) { return static_cast<std::uint8_t>(given.color >> shift); };
    lamina::ChannelInfo& channel = metadata.channel.emplace(lamina::ChannelInfo{
        given.index, lamina::detail::printable(given.name != nullptr ? given.name : ""), {byte(16), byte(8), byte(0)}});
    if (given.low != given.high) channel.window = {given.high - given.low, (given.low + given.high) / 2};
    if (metadata != stack->stack.metadata()) stack->stack.edit().set_metadata(metadata);
  });
}

lamina_status lamina_stack_mark_spacing_unknown(lamina_stack* stack) {
  return c::guarded([&] {
    lamina::Metadata metadata = LAMINA_REQUIRED(stack)->stack.metadata();
    metadata.has_spacing = false;
    stack->stack.edit().set_metadata(metadata);
  });
}

uint32_t lamina_default_channel_color(int32_t index, int32_t count) {
  return c::packed_color(lamina::default_channel_color(index, count));
}

lamina_status lamina_catalog_get_level(const lamina_catalog* catalog, int32_t series, int32_t level,
                                       lamina_level_info* info) {
  return c::guarded([&] {
    const auto& [extent, geometry, chunk] =
        c::item_of_series(LAMINA_REQUIRED(catalog)->catalog.series_at(series).levels, level, "level");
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
    if (warnings != nullptr) *warnings = c::new_text(c::join_lines(lines)).release();
  });
}
