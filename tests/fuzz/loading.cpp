#include "loading.hpp"

#include <utility>

#include "catalog.hpp"
#include "fuzz.hpp"
#include "lamina/attributes.hpp"

namespace lamina::fuzz {
namespace {

// Larger series are only listed. A few compressed bytes can be a valid image that is too slow to load.
constexpr std::int64_t most_loaded_voxels = 1 << 20;

void load_one(const Catalog& catalog, const LoadOptions& options) {
  const SeriesInfo& info = catalog.series()[options.series];
  const auto [stack, warnings] = catalog.load(options);
  for (const std::string& warning : warnings) require_one_line(warning);
  const auto [width, height, depth] = stack.extent();
  require(width == info.extent.width && height == info.extent.height && depth >= 1 && depth <= info.extent.depth,
          "a stack has the size that was listed");
  require(stack.voxel_type() == info.voxel_type, "a stack has the type that was listed");
}

void list_last_slice(const Catalog& catalog, int series) {
  const SeriesInfo& info = catalog.series()[series];
  const std::size_t numbers = dicom_numbers(catalog, series).instance_numbers.size();
  require(numbers == 0 || std::cmp_equal(numbers, info.extent.depth), "each slice has an instance number, or none has");
  int depth = 0;
  for (const Attribute& attribute : read_attributes(catalog, series, info.frames - 1, info.extent.depth - 1)) {
    require_one_line(attribute.vr + attribute.value);
    require(attribute.depth >= 0 && attribute.depth <= depth + 1, "an attribute follows its sequence");
    depth = attribute.depth;
  }
}

}  // namespace

void load_all(const Catalog& catalog) {
  for (const SkippedFile& file : catalog.skipped()) require_one_line(file.message());
  for (int i = 0; i < std::ssize(catalog.series()); ++i) {
    const SeriesInfo& info = catalog.series()[i];
    for (const std::string& words : {info.description, info.modality, info.unit, info.uid, info.patient.name,
                                     info.patient.id, info.patient.study_date}) {
      require_one_line(words);
    }
    for (const std::string& warning : info.warnings) require_one_line(warning);
    for (const LabelInfo& label : info.labels) require_one_line(label.name);
    require(info.frames >= 1 && info.extent.voxel_count() >= 1, "a series has voxels");
    succeeds([&] { list_last_slice(catalog, i); });
    if (info.extent.voxel_count() > most_loaded_voxels) continue;
    succeeds([&] { load_one(catalog, {.series = i, .threads = 1}); });
    if (info.frames == 1 && !info.has_suv) continue;
    succeeds([&] { load_one(catalog, {.series = i, .frame = info.frames - 1, .threads = 1, .suv = info.has_suv}); });
  }
}

void load_from_memory(const std::vector<std::string_view>& files) {
  const OpenOptions options{.threads = 1};
  const auto nowhere = std::make_shared<const std::filesystem::path>("/dev/null");
  std::vector<detail::FileSource> sources;
  sources.reserve(files.size());
  for (const std::string_view bytes : files) {
    sources.push_back({.path = *nowhere / std::to_string(sources.size()),
                       .bytes = std::make_shared<const std::string>(bytes),
                       .allowed_folder = nowhere});
  }
  detail::IoJob job(options);
  succeeds([&] { load_all(detail::CatalogState::make(*nowhere, detail::discover(sources, job), options)); });
}

}  // namespace lamina::fuzz
