// The C API for loading labels.
#include "arguments.hpp"
#include "lamina/load_labels.hpp"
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
    c::set_stacks(maps, result.maps, warnings, result.warnings);
    *map_count = static_cast<int32_t>(result.maps.size());
  });
}
