// The C API for loading, naming and choosing labels.

#include "lamina/load_labels.hpp"
#include "lamina_labels.h"
#include "layers.hpp"
#include "stop.hpp"

static_assert(LAMINA_MAX_LABEL_MAPS == lamina::max_label_maps && LAMINA_MAX_LABEL == lamina::max_label);

lamina_status lamina_load_labels(const char* const* paths, const lamina_label_options* options,
                                 lamina_stack* maps[LAMINA_MAX_LABEL_MAPS], int32_t* map_count, char** warnings) {
  return c::guarded([&] {
    LAMINA_REQUIRED(maps);
    LAMINA_REQUIRED(map_count);
    const lamina_label_options given = c::read_struct(options);
    const c::StopScope stop(given.stop);
    std::vector<lamina::LabelSource> sources;
    for (const std::string& path : c::strings_of(LAMINA_REQUIRED(paths))) sources.push_back({path});
    lamina::LabelOptions own{.scan = c::stack_if_set(given.scan), .confined = given.confined != 0};
    if (given.table != nullptr) own.table = given.table;
    own.loading = {
        .threads = given.threads, .decoder_command = c::strings_of(given.decoder_command), .stop = stop.token};
    const lamina::LabelResult result = lamina::load_labels(sources, own);

    std::vector<std::unique_ptr<lamina_stack>> handles;
    for (const lamina::Stack& map : result.maps) handles.push_back(std::make_unique<lamina_stack>(lamina_stack{map}));
    if (warnings != nullptr) *warnings = c::new_text(c::join_lines(result.warnings)).release();
    for (std::size_t i = 0; i < handles.size(); ++i) maps[i] = handles[i].release();
    *map_count = static_cast<int32_t>(handles.size());
  });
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
    if (warnings != nullptr) *warnings = c::new_text(c::join_lines(choice.warnings)).release();
    std::ranges::copy(choice.labels, labels);
    *label_count = static_cast<int32_t>(choice.labels.size());
  });
}
