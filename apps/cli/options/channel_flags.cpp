#include "options/channel_flags.hpp"

#include <algorithm>

#include "lamina/detail/ascii.hpp"
#include "lamina/detail/text.hpp"
#include "options/parsing.hpp"

namespace lamina::cli {

ChannelLook::ChannelLook(std::string_view parts) {
  constexpr std::string_view gamma_key = "gamma=";
  for (const std::string_view part : split(parts, ':')) {
    const bool is_gamma = part.starts_with(gamma_key);
    const bool is_color = !is_gamma && part.find(',') == std::string_view::npos && !color && !range;
    if (is_gamma ? gamma.has_value() : !is_color && range.has_value())
      throw InvalidArgument(detail::text(detail::quoted_text(parts), " is not of the form #RRGGBB:MIN,MAX:gamma=G"));
    if (is_gamma) {
      gamma = parse_number(part.substr(gamma_key.size()));
    } else if (is_color) {
      color = parse_color(part);
    } else {
      range = parse_range(part);
    }
  }
}

void ChannelLook::apply(std::optional<ChannelStyle>& channel, std::optional<Window>& window,
                        const ChannelInfo& own) const {
  if (!channel) channel = style_of(own);
  channel->color = color.value_or(channel->color);
  channel->gamma = gamma.value_or(channel->gamma);
  if (range) window = range;
}

ChannelArgument ChannelArgument::parse(std::string_view value) {
  ChannelArgument channel;
  // The new name comes last, so that it may hold colons.
  constexpr std::string_view name_key = ":name=";
  if (const std::size_t key = value.find(name_key); key != std::string_view::npos) {
    channel.new_name = value.substr(key + name_key.size());
    value = value.substr(0, key);
  }
  const std::size_t colon = value.find(':');
  const std::string_view first = detail::trimmed(value.substr(0, colon));
  if (first.empty() || first.starts_with('#'))
    throw InvalidArgument(detail::text(detail::quoted_text(value), " is not of the form ", channel_flag_form));
  if (first.find(',') != std::string_view::npos && first.find_first_not_of("0123456789, ") == std::string_view::npos)
    throw InvalidArgument(detail::quoted_text(first) + " is a list; give --channel once for each channel");
  if (first.find_first_not_of("-0123456789") == std::string_view::npos) {
    channel.number = parse_index(first);
  } else {
    channel.name = first;
  }
  if (colon != std::string_view::npos) channel.look = ChannelLook(value.substr(colon + 1));
  return channel;
}

void rename_channels(const std::vector<ChannelArgument>& channels, const Stack& first, const Layers& layers) {
  for (std::size_t i = 0; i < channels.size(); ++i) {
    if (!channels[i].new_name) continue;
    Stack stack = i == 0 ? first : layers.volumes.at(i - 1).stack;
    Metadata metadata = stack.metadata();
    if (!metadata.channel)
      throw InvalidArgument("--channel: name= needs a channel, and the file does not say that it has channels");
    metadata.channel->name = *channels[i].new_name;
    stack.edit().set_metadata(metadata);
  }
}

int channel_named(const SeriesInfo& series, const std::string& name) {
  const auto is_named = [&](const ChannelInfo& one) {
    return detail::lower_case(one.name) == detail::lower_case(name);
  };
  const auto count = std::ranges::count_if(series.channels, is_named);
  if (count == 1) return std::ranges::find_if(series.channels, is_named)->index;
  std::string names;
  for (const ChannelInfo& channel : series.channels) {
    if (!channel.name.empty())
      names += detail::text(names.empty() ? "; it has " : ", ", channel.index, " ", channel.name);
  }
  throw InvalidArgument(detail::text("the series has ", count == 0 ? "no channel" : "several channels", " named ",
                                     detail::quoted_text(name), names.empty() ? "; give a number" : names));
}

}  // namespace lamina::cli
