#include "batch/batch_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "lamina/detail/ascii.hpp"
#include "lamina/detail/csv.hpp"

namespace lamina::cli {
namespace {

using detail::begins_like_formula;
using detail::csv_cell;

std::string html_text(std::string_view bytes) { return detail::markup_text(detail::printable(bytes)); }

// Escapes a path with "./", because the quote that `csv_cell` puts in front would break it.
std::string csv_path(const std::string& name) { return csv_cell(begins_like_formula(name) ? "./" + name : name); }

std::string percent_encoded(std::string_view name) {
  std::string link;
  for (const unsigned char c : name)
    link += (c < 128 && std::isalnum(c) != 0) || c == '.' || c == '-' || c == '_' ? std::string(1, c)
                                                                                  : fmt::format("%{:02X}", c);
  return link;
}

std::string title_html(const ReportRow& row) {
  return fmt::format("<b>{}</b>{}", html_text(row.study),
                     row.result.series > 0 ? fmt::format(", series {}", row.result.series) : "");
}

std::string figure_html(const ReportRow& row) {
  const SeriesResult& result = row.result;
  const std::string link = percent_encoded(result.picture);
  std::string html = result.picture.ends_with(".mp4")
                         ? fmt::format(R"(<figure><video src="{}" controls loop preload="metadata"></video>)", link)
                         : fmt::format(R"(<figure><a href="{0}"><img src="{0}" alt="{1}" loading="lazy"></a>)", link,
                                       html_text(row.study));
  html += fmt::format("<figcaption>{}<p>{} {}</p>", title_html(row), html_text(result.modality),
                      fmt::join(result.size, " x "));
  if (result.description != row.study) html += fmt::format("<p>{}</p>", html_text(result.description));
  for (const std::string& warning : result.warnings)
    html += fmt::format(R"(<p class="warning">{}</p>)", html_text(warning));
  return html + "</figcaption></figure>\n";
}

constexpr std::string_view gallery_head = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="script-src 'none'">
<title>Lamina gallery</title>
<style>
body { margin: 24px; background: #14171b; color: #d9dee5; font: 13px/1.4 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 20px; }
a { color: #58a6e0; }
main { display: grid; grid-template-columns: repeat(auto-fill, minmax(220px, 1fr)); gap: 18px; margin-top: 18px; }
figure { margin: 0; }
img, video { display: block; width: 100%; aspect-ratio: 1; margin-bottom: 4px; border-radius: 6px; background: #000; object-fit: contain; }
p { margin: 0; color: #939daa; }
.warning { color: #e8c170; }
details { margin-top: 12px; color: #f0958a; }
li b { color: #d9dee5; }
</style>
)";

}  // namespace

std::string results_csv(std::span<const ReportRow> rows) {
  std::string csv =
      "study,series,status,picture,error,warnings,modality,description,width,height,depth,load_ms,render_ms\r\n";
  for (const auto& [study, result] : rows) {
    csv += fmt::format(
        "{},{},{},{},{},{},{},{},{},{:.1f},{:.1f}\r\n", csv_cell(study),
        result.series < 0 ? "" : std::to_string(result.series), result.status(), csv_path(result.picture),
        csv_cell(result.error), csv_cell(fmt::format("{}", fmt::join(result.warnings, " | "))),
        csv_cell(result.modality), csv_cell(result.description),
        result.series < 0 ? ",," : fmt::format("{}", fmt::join(result.size, ",")), result.load_ms, result.render_ms);
  }
  return csv;
}

std::string statistics_csv(std::span<const ReportRow> rows, std::string_view header) {
  std::string csv = fmt::format("study,series,{}\r\n", header);
  for (const auto& [study, result] : rows) {
    for (const std::string& row : result.statistics.value_or(std::vector<std::string>()))
      csv += fmt::format("{},{},{}\r\n", csv_cell(study), result.series, row);
  }
  return csv;
}

std::string gallery_html(std::span<const ReportRow> rows) {
  std::string figures;
  std::string errors;
  std::size_t failed = 0;
  for (const ReportRow& row : rows) {
    if (row.result.error.empty()) {
      figures += figure_html(row);
    } else {
      errors += fmt::format("<li>{}: {}</li>\n", title_html(row), html_text(row.result.error));
      ++failed;
    }
  }
  if (failed > 0)
    errors = fmt::format("<details open><summary>{} failed</summary><ul>\n{}</ul></details>\n", failed, errors);
  const bool has_statistics =
      std::ranges::any_of(rows, [](const ReportRow& row) { return row.result.statistics.has_value(); });
  return fmt::format(
      "{}<h1>{} series</h1>\n<p><a href=\"results.csv\">results.csv</a> has them all{}. Not for "
      "diagnosis.</p>\n{}<main>\n{}</main>\n</html>\n",
      gallery_head, rows.size() - failed,
      has_statistics ? R"(, and <a href="statistics.csv">statistics.csv</a> their labels)" : "", errors, figures);
}

}  // namespace lamina::cli
