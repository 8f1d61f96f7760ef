// `lamina grow`: grows a region from a seed, measures it, and saves it as a mask if asked.
#include "commands/grow.hpp"

#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>
#include <vector>

#include "commands/volume_output.hpp"
#include "lamina/region.hpp"
#include "lamina/statistics.hpp"
#include "options/input.hpp"
#include "options/parsing.hpp"
#include "options/points.hpp"
#include "program.hpp"
#include "terminal/messages.hpp"

namespace lamina::cli {
namespace {

Growth growth_of(const GrowArguments& arguments) {
  Growth growth{.seed_mm = from_flag("--seed", [&] { return parse_point(arguments.seed, arguments.ras); })};
  if (arguments.radius)
    growth.radius_mm = from_flag("--radius", [&] { return parse_positive_length(*arguments.radius); });
  const auto number_of = [](const char* flag, const std::optional<std::string>& word) {
    return word ? std::optional(from_flag(flag, [&] { return parse_number(*word); })) : std::nullopt;
  };
  growth.low = number_of("--low", arguments.low);
  growth.high = number_of("--high", arguments.high);
  growth.share_of_maximum = number_of("--share-of-maximum", arguments.share_of_maximum);
  if (!growth.low && !growth.high && !growth.share_of_maximum)
    throw UsageError("say which values belong to the region, with --low, --high or --share-of-maximum");
  if (growth.low && growth.high && *growth.low > *growth.high) throw UsageError("--low is above --high");
  if (const double share = growth.share_of_maximum.value_or(1); share <= 0 || share > 1)
    throw UsageError("--share-of-maximum must be above 0 and at most 1, such as 0.4 for 40%");
  return growth;
}

}  // namespace

void run_grow(const GrowArguments& arguments) {
  const Growth growth = growth_of(arguments);
  if (arguments.output) check_volume_output("-o", *arguments.output);
  const Input input(arguments.input, arguments.threads);
  if (arguments.output) check_is_kept("-o", *arguments.output, input);
  const Stack scan = input.load();
  input.print_warnings();
  if (const auto problem = Points{{growth.seed_mm}, arguments.ras}.outside(scan.placement()))
    throw InvalidArgument("--seed: " + *problem);

  const RegionResult region = make_region(scan, std::array<RegionStep, 1>{growth});
  for (const std::string& warning : region.warnings) warn(warning);
  const Statistics statistics = label_statistics({region.labels}, {.scan = scan, .threads = arguments.threads});
  if (statistics.labels.empty() || statistics.labels.front().shape.voxels == 0)
    throw InvalidArgument("the region is empty; move the seed, or change the threshold");
  for (const std::string& warning : statistics.warnings) warn(warning);
  if (arguments.output)
    write_volume(*arguments.output, {.threads = arguments.threads}, std::array{on_whole_grid(region.labels, scan)});

  if (arguments.json) {
    auto json = nlohmann::ordered_json::parse(to_json(statistics));
    json["threshold"] = region.threshold ? nlohmann::ordered_json(*region.threshold) : nullptr;
    return fmt::print("{}\n", json.dump(2));
  }
  if (region.threshold)
    fmt::print("threshold: {:.6g}{}{}\n", *region.threshold, statistics.unit.empty() ? "" : " ", statistics.unit);
  fmt::print("{}", to_table(statistics));
}

}  // namespace lamina::cli
