// The C API for a stack's metadata: its channel, and the names and colours of its labels.
#include <cmath>

#include "arguments.hpp"
#include "lamina/detail/printable.hpp"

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

lamina_status lamina_stack_describe_label(lamina_stack* map, int32_t label, const char* name, const char* color) {
  return c::guarded([&] {
    if (label < 1 || label > lamina::max_label)
      throw lamina::InvalidArgument(
          lamina::detail::text("a label is ", label, "; it must be from 1 to ", lamina::max_label));
    lamina::Edit edit = LAMINA_REQUIRED(map)->stack.edit();
    lamina::Metadata metadata = map->stack.metadata();
    const auto found = std::ranges::find(metadata.labels, label, &lamina::LabelInfo::label);
    lamina::LabelInfo& info =
        found != metadata.labels.end() ? *found : metadata.labels.emplace_back(lamina::LabelInfo{label});
    if (name != nullptr) info.name = name;
    if (color != nullptr) {
      const auto level = [](double share) { return static_cast<std::uint8_t>(std::lround(255 * share)); };
      const auto [r, g, b] = lamina::parse_color(color);
      info.color = {level(r), level(g), level(b)};
    }
    edit.set_metadata(metadata);
  });
}

lamina_status lamina_choose_labels(const lamina_stack* const* maps, int32_t map_count, const char* const* selectors,
                                   int32_t labels[LAMINA_MAX_LABEL], int32_t* label_count, char** warnings) {
  return c::guarded([&] {
    LAMINA_REQUIRED(labels);
    LAMINA_REQUIRED(label_count);
    const lamina::LabelChoice choice =
        lamina::choose_labels(lamina::labels_in(c::stacks_of(maps, "maps", map_count, "map_count")),
                              c::strings_of(LAMINA_REQUIRED(selectors)));
    c::set_warnings(warnings, choice.warnings);
    std::ranges::copy(choice.labels, labels);
    *label_count = static_cast<int32_t>(choice.labels.size());
  });
}
