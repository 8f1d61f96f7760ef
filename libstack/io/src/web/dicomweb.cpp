#include "lamina/dicomweb.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>

#include "catalog.hpp"
#include "input_limits.hpp"
#include "strings.hpp"
#include "web/http.hpp"
#include "web/multipart.hpp"

namespace lamina {
namespace {

using detail::shown_url;
using detail::text;
using Json = nlohmann::json;

constexpr int page_size = 200;
constexpr std::size_t most_results = 100'000;
constexpr std::size_t most_page_bytes = 64U << 20U;

// A URL, taken apart as DICOMweb has it.
struct Address {
  explicit Address(const std::string& url)
      : service(url.substr(0, url.find('?'))), query(url.substr(std::min(url.size(), service.size() + 1))) {
    service.erase(service.find_last_not_of('/') + 1);
    for (const std::string_view listing : {"/series", "/studies"}) {
      if (service.ends_with(listing)) service.resize(service.size() - listing.size());
    }
    // A service's own path may have these words too, so only the end counts.
    for (const auto& [word, uid] : {std::pair{"/series", &series}, std::pair{"/studies", &study}}) {
      const std::size_t slash = service.rfind('/');
      if (slash == std::string::npos || !std::string_view(service).substr(0, slash).ends_with(word)) continue;
      *uid = service.substr(slash + 1);
      service.resize(slash - std::string_view(word).size());
    }
  }

  std::string service;
  std::string query;
  std::string study;
  std::string series;
};

[[noreturn]] void throw_status(const std::string& url, long status, const WebOptions& options) {
  const char* advice = status == 404 ? "; check the URL" : "";
  if (status == 401 || status == 403)
    advice = options.token.empty() ? "; it needs a token" : "; it does not accept the token";
  throw FileError(text(shown_url(url), " answers with HTTP status ", status, advice));
}

std::string first_value(const Json& result, const char* tag) {
  const Json::json_pointer pointer(text("/", tag, "/Value/0"));
  if (!result.is_object() || !result.contains(pointer)) return "";
  const Json& value = result[pointer];
  return detail::printable(value.is_string() ? value.get<std::string>() : value.is_number() ? value.dump() : "");
}

Json search_page(const Address& address, std::size_t offset, const WebOptions& options) {
  const std::string url =
      text(address.service, address.study.empty() ? "" : "/studies/", address.study, "/series?", address.query,
           address.query.empty() ? "" : "&", "includefield=0008103E&includefield=00201209&limit=", page_size,
           "&offset=", std::to_string(offset));
  std::string body;
  const long status =
      detail::http_get(url, "application/dicom+json", options, [&](std::string_view /*type*/, std::string_view piece) {
        if (body.append(piece).size() > most_page_bytes)
          throw Unsupported(
              text(shown_url(url), " answers with more than the limit of ", detail::bytes_text(most_page_bytes)));
      }).status;
  if (status == 204) return Json::array();
  if (status != 200) throw_status(url, status, options);
  Json page = body.empty() ? Json::array() : Json::parse(body, nullptr, false);
  if (!page.is_array())
    throw FileError(text(shown_url(url), " does not answer as a DICOMweb search does; check the URL"));
  return page;
}

// A server's text goes into a URL only if it is a UID.
bool is_uid(const std::string& uid) {
  return !uid.empty() && uid.front() != '.' && uid.find_first_not_of("0123456789.") == std::string::npos;
}

std::vector<detail::FileSource> download(const std::string& url, const WebOptions& options) {
  constexpr const char* dicom = R"(multipart/related; type="application/dicom")";
  std::optional<detail::Multipart> body;
  std::uint64_t bytes = 0;
  const auto about_url = [&](const auto& action) {
    if (const std::string failure = detail::failure_of(action); !failure.empty())
      throw FileError(text(shown_url(url), " ", failure));
  };
  const auto take = [&](std::string_view content_type, std::string_view piece) {
    if ((bytes += piece.size()) > detail::max_download_bytes)
      throw Unsupported(
          text(shown_url(url), " sends more than the limit of ", detail::bytes_text(detail::max_download_bytes)));
    about_url([&] { (body ? *body : body.emplace(content_type)).add(piece); });
  };
  // First as the server has them, which older ones cannot be asked for.
  long status = detail::http_get(url, text(dicom, "; transfer-syntax=*"), options, take).status;
  if (status == 400 || status == 406 || status == 415) status = detail::http_get(url, dicom, options, take).status;
  if (status == 206) throw FileError(text(shown_url(url), " can send only a part of the series"));
  if (status != 200) throw_status(url, status, options);
  if (!body) throw FileError(text(shown_url(url), " answers with nothing"));
  std::vector<detail::FileSource> files;
  about_url([&] {
    for (auto& part : body->finish())
      files.push_back(
          {.path = text(shown_url(url), "/part-", std::to_string(files.size() + 1)), .bytes = std::move(part)});
  });
  return files;
}

}  // namespace

bool is_dicomweb_series(const std::string& url) {
  const Address address(url);
  return !address.study.empty() && !address.series.empty();
}

std::vector<WebSeries> search_dicomweb(const std::string& url, const WebOptions& options) {
  const Address address(url);
  std::vector<WebSeries> found;
  std::set<std::string> seen;
  // A server may send fewer than it is asked for, or ignore the offset; so the end is a page with nothing new.
  for (std::size_t offset = 0, known = 0; offset == 0 || found.size() > known;) {
    known = found.size();
    const Json page = search_page(address, offset, options);
    if (page.empty()) break;
    offset += page.size();
    for (const Json& result : page) {
      const std::string study = address.study.empty() ? first_value(result, "0020000D") : address.study;
      const std::string series = first_value(result, "0020000E");
      if (!is_uid(study) || !is_uid(series)) throw FileError(text(shown_url(url), " lists a series with no valid UID"));
      if (!seen.insert(series).second) continue;
      const auto instances = detail::parse_numbers(first_value(result, "00201209"), "").value_or(std::vector<double>());
      found.push_back({text(address.service, "/studies/", study, "/series/", series), first_value(result, "00080060"),
                       first_value(result, "0008103E"),
                       instances.empty() ? 0 : static_cast<int>(std::clamp(instances.front(), 0.0, 1e9))});
    }
    if (found.size() > most_results)
      throw Unsupported(text(shown_url(url), " has more than the limit of ", most_results,
                             " series; narrow the search with a query"));
  }
  std::sort(found.begin(), found.end(), [](const WebSeries& a, const WebSeries& b) {
    return std::tie(b.instances, a.url) < std::tie(a.instances, b.url);
  });
  return found;
}

Catalog fetch_dicomweb(const std::string& series_url, const WebOptions& web, const OpenOptions& options) {
  if (!is_dicomweb_series(series_url))
    throw InvalidArgument(text(shown_url(series_url), " does not end in /studies/UID/series/UID"));
  detail::Work work(options);
  const std::vector<detail::FileSource> files = download(series_url, web);
  if (files.empty()) throw FileError(text(shown_url(series_url), " has no files"));
  return detail::CatalogState::make(shown_url(series_url), detail::scan(files, work), options);
}

}  // namespace lamina
