// `lamina stats`: measures each label, and prints a table or writes files.
#include "commands/stats.hpp"

#include <fmt/format.h>

#include "commands/labelled_scan.hpp"
#include "lamina/statistics.hpp"
#include "program.hpp"
#include "terminal/messages.hpp"

namespace lamina::cli {

void run_stats(const StatsArguments& arguments) {
  const bool writes_json = arguments.output && has_extension(*arguments.output, ".json");
  if (arguments.output) check_output_name("-o", *arguments.output, "CSV or JSON", writes_json ? ".json" : ".csv");
  if (arguments.dvh) check_output_name("--dvh", *arguments.dvh, "CSV", ".csv");
  const auto file_of = [](const std::string& name) { return weakly_canonical(std::filesystem::absolute(name)); };
  if (arguments.dvh && arguments.output && file_of(*arguments.dvh) == file_of(*arguments.output))
    throw UsageError("-o and --dvh name the same file");

  const LabelledScan loaded = load_labelled_scan(arguments.source);
  if (arguments.output) check_not_an_input("-o", *arguments.output, loaded.files);
  if (arguments.dvh) check_not_an_input("--dvh", *arguments.dvh, loaded.files);
  const auto if_set = [](bool flag) { return flag ? std::optional(true) : std::nullopt; };
  const Statistics statistics = label_statistics(loaded.labels, {.scan = loaded.scan,
                                                                 .reference = loaded.reference,
                                                                 .labels = loaded.chosen,
                                                                 .peak = if_set(arguments.peak),
                                                                 .dose = if_set(arguments.dvh.has_value()),
                                                                 .threads = arguments.source.threads});
  for (const std::string& warning : statistics.warnings) warn(warning);
  if (arguments.dvh) write_text(*arguments.dvh, histograms_to_csv(statistics));
  if (arguments.output) write_text(*arguments.output, writes_json ? to_json(statistics) : to_csv(statistics));
  if (arguments.json || !arguments.output)
    fmt::print("{}", arguments.json ? to_json(statistics) : to_table(statistics));
}

}  // namespace lamina::cli
