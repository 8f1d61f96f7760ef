// Handlers for the region that the user grows and paints: its numbers, and its file.
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "lamina/alignment.hpp"
#include "lamina/save.hpp"
#include "lamina/statistics.hpp"
#include "requests/handlers.hpp"

namespace lamina::viewer {
namespace {

detail::RegionChoice unstraightened_region(const Request& request) {
  detail::RegionChoice region = detail::read_region(request.fields.object("region"));
  region.source.curve.reset();
  return region;
}

}  // namespace

Response measure_region(ServerContext& context, const Request& request) {
  const detail::RegionChoice choice = unstraightened_region(request);
  const detail::MadeStacks region = context.library.load_region(choice, request);
  const Statistics statistics = label_statistics(region.stacks, {.scan = context.library.load(choice.source, request),
                                                                 .threads = context.library.threads(),
                                                                 .stop = request.stop});
  const LabelStatistics found = statistics.labels.empty() ? LabelStatistics{} : statistics.labels.front();
  Json values;
  if (const auto& own = found.values; own && own->voxels > 0) {
    values = {{"mean", own->mean},
              {"deviation", own->deviation},
              {"least", own->min},
              {"greatest", own->max},
              {"peak", or_null(own->peak)}};
  }
  return {{{"voxels", found.shape.voxels},
           {"volume_mm3", found.shape.volume_mm3},
           {"values", values},
           {"threshold", or_null(region.threshold)},
           {"warnings", region.warnings}}};
}

Response export_region(ServerContext& context, const Request& request) {
  const std::string& format = request.fields.string("format");
  if (format != "nii.gz" && format != "seg.nrrd") request.fields.throw_expected("format", "nii.gz or seg.nrrd");
  const detail::RegionChoice choice = unstraightened_region(request);
  const Stack labels = context.library.load_region(choice, request).stacks.front();
  Stack mask = on_whole_grid(labels, context.library.load(choice.source, request));
  // Other programs lay the mask over the source's own files, and know nothing of the alignment.
  if (choice.source.transform) mask = moved(mask, inverse_of(*choice.source.transform));
  std::vector<std::string> notes;
  std::vector<std::byte> bytes = context.drops.written_bytes("." + format, [&](const std::filesystem::path& path) {
    notes =
        save(path, mask, {.threads = context.library.threads(), .stop = request.stop, .progress = request.progress()});
  });
  return {{{"warnings", notes}}, std::move(bytes)};
}

}  // namespace lamina::viewer
