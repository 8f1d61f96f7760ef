// The C API for the statistics of labels.
#include "lamina/statistics.hpp"

#include <cmath>

#include "arguments.hpp"
#include "lamina/output_file.hpp"
#include "stop.hpp"

struct lamina_statistics {  // NOLINT(readability-identifier-naming): lamina.h names it.
  lamina::Statistics statistics;
};

namespace lamina::c {
namespace {

std::string table_text(const lamina_statistics* statistics, int32_t format) {
  const Statistics& own = LAMINA_REQUIRED(statistics)->statistics;
  switch (enum_of(format, LAMINA_TABLE_DVH_CSV, "format")) {
    case LAMINA_TABLE_JSON: return to_json(own);
    case LAMINA_TABLE_CSV: return to_csv(own);
    case LAMINA_TABLE_TEXT: return to_table(own);
    default: return histograms_to_csv(own);
  }
}

}  // namespace
}  // namespace lamina::c

lamina_status lamina_statistics_create(const lamina_stack* const* maps, int32_t map_count,
                                       const lamina_statistics_options* options, lamina_statistics** statistics,
                                       char** warnings) {
  return c::guarded([&] {
    LAMINA_REQUIRED(statistics);
    const lamina_statistics_options given = c::read_struct(options);
    const c::StopScope stop(given.stop);
    const auto choice = [](int32_t number) { return number == 0 ? std::nullopt : std::optional(number > 0); };
    auto made = std::make_unique<lamina_statistics>(lamina_statistics{
        lamina::label_statistics(c::stacks_of(maps, "maps", map_count, "map_count"),
                                 {c::stack_if_set(given.scan),
                                  c::stacks_of(given.reference, "reference", given.reference_count, "reference_count"),
                                  c::label_list(given.labels, given.label_count), choice(given.peak),
                                  choice(given.dose), given.threads, stop.token})});
    c::set_warnings(warnings, made->statistics.warnings);
    *statistics = made.release();
  });
}

lamina_status lamina_statistics_get_count(const lamina_statistics* statistics, int32_t* label_count) {
  return c::guarded([&] {
    *LAMINA_REQUIRED(label_count) = static_cast<int32_t>(LAMINA_REQUIRED(statistics)->statistics.labels.size());
  });
}

lamina_status lamina_statistics_get_label(const lamina_statistics* statistics, int32_t index,
                                          lamina_label_statistics* label) {
  return c::guarded([&] {
    const lamina::Statistics& all = LAMINA_REQUIRED(statistics)->statistics;
    const lamina::LabelStatistics& row = c::item_at(all.labels, index, "row");
    const double none = NAN;
    const auto values = row.values.value_or(lamina::ValueStatistics{0, none, none, none, none, none});
    const auto agreement = row.agreement.value_or(lamina::Agreement{none, none});
    const auto distances = agreement.distances.value_or(lamina::SurfaceDistances{none, none, none});
    lamina_label_statistics own{.name = row.info.name.c_str(),
                                .label = row.info.label,
                                .has_spacing = all.has_spacing ? 1 : 0,
                                .voxels = row.shape.voxels,
                                .volume_ml = all.has_spacing ? row.shape.volume_mm3 / 1000 : none,
                                .mean = values.mean,
                                .deviation = values.deviation,
                                .min = values.min,
                                .max = values.max,
                                .median = values.median,
                                .peak = values.peak.value_or(none),
                                .dice = agreement.dice,
                                .reference_volume_ml = all.has_spacing ? agreement.reference_volume_mm3 / 1000 : none,
                                .mean_distance_mm = distances.mean_mm,
                                .hausdorff_95_mm = distances.hausdorff_95_mm,
                                .hausdorff_mm = distances.hausdorff_mm};
    const auto set_point = [&](double* xyz, const lamina::Vec3& point) {
      c::set_vec(xyz, row.shape.voxels > 0 ? point : point * none);
    };
    set_point(own.centroid_mm, row.shape.centroid_mm);
    set_point(own.low_mm, row.shape.low_mm);
    set_point(own.high_mm, row.shape.high_mm);
    c::write_struct(label, own);
  });
}

lamina_status lamina_statistics_to_text(const lamina_statistics* statistics, int32_t format, char** text) {
  return c::guarded([&] {
    LAMINA_REQUIRED(text);
    *text = c::new_text(c::table_text(statistics, format)).release();
  });
}

lamina_status lamina_statistics_save(const lamina_statistics* statistics, int32_t format, const char* path) {
  return c::guarded([&] {
    const std::string content = c::table_text(statistics, format);
    lamina::OutputFile file(LAMINA_REQUIRED(path));
    file.write(std::as_bytes(std::span(content)));
    file.commit();
  });
}

void lamina_statistics_release(lamina_statistics* statistics) { delete statistics; }
