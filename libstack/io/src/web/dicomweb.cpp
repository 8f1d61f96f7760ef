// The DICOMweb client: searches with QIDO-RS, and downloads series with WADO-RS.
#include "lamina/dicomweb.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <mutex>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>

#include "catalog.hpp"
#include "dicom/parsing/file_layout.hpp"
#include "dicom/series/slice_sources.hpp"
#include "input_limits.hpp"
#include "strings.hpp"
#include "web/http.hpp"
#include "web/multipart.hpp"

namespace lamina {
namespace {

using detail::shown_url;
using detail::text;
using Json = nlohmann::json;

constexpr std::size_t page_size = 200;
constexpr std::size_t max_results = 100'000;
constexpr std::size_t max_page_bytes = 64U << 20U;
// Explicit VR Little Endian, which every server must be able to send.
constexpr std::string_view default_syntax = "1.2.840.10008.1.2.1";

// A DICOMweb URL, split into the service's root, the query, and any study and series UID.
struct DicomwebUrl {
  explicit DicomwebUrl(const std::string& url)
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

// A QIDO-RS query, split into its filters and its "limit" and "offset", which paging must rewrite.
struct QidoQuery {
  explicit QidoQuery(const std::string& query) {
    for (const std::string_view parameter : detail::split(query, "&")) {
      const std::string name = detail::lower_case(parameter.substr(0, parameter.find('=')));
      if (name != "limit" && name != "offset") {
        filters.append(parameter).append("&");
        continue;
      }
      const std::string_view value = parameter.substr(std::min(parameter.size(), name.size() + 1));
      const auto [end, error] = std::from_chars(value.begin(), value.end(), name == "limit" ? limit : offset);
      if (error != std::errc{} || end != value.end())
        throw InvalidArgument(
            text("the query has ", detail::quoted_text(parameter), "; give a whole number of 0 or more"));
    }
  }

  /// The other parameters, each followed by "&".
  std::string filters;
  std::size_t limit = SIZE_MAX;
  std::size_t offset = 0;
};

[[noreturn]] void throw_status(const std::string& url, const detail::HttpReply& reply, const WebOptions& options) {
  const long status = reply.status;
  std::string advice = status == 404 ? "; check the URL" : "";
  if (status == 401 || status == 403)
    advice = options.token.empty() ? "; it needs a token" : "; it does not accept the token";
  if (status == 429 || status == 503) {
    const auto seconds = reply.retry_after.value_or(std::chrono::seconds(0)).count();
    advice = text("; it is busy, so try again ", seconds > 0 ? text("in ", seconds, " s") : "later");
  }
  throw FileError(text(shown_url(url), " answers with HTTP status ", status, advice));
}

std::string first_value(const Json& result, const char* tag) {
  const Json::json_pointer pointer(fmt::format("/{}/Value/0", tag));
  if (!result.is_object() || !result.contains(pointer)) return "";
  const Json& value = result[pointer];
  return detail::printable(value.is_string() ? value.get<std::string>() : value.is_number() ? value.dump() : "");
}

Json search_page(const DicomwebUrl& address, const QidoQuery& page_query, const WebOptions& options) {
  const std::string url = fmt::format("{}{}{}/series?{}includefield=0008103E&includefield=00201209&limit={}&offset={}",
                                      address.service, address.study.empty() ? "" : "/studies/", address.study,
                                      page_query.filters, page_query.limit, page_query.offset);
  std::string body;
  const detail::HttpReply reply =
      detail::http_get(url, "application/dicom+json", options, [&](std::string_view /*type*/, std::string_view piece) {
        if (body.append(piece).size() > max_page_bytes)
          throw Unsupported(
              text(shown_url(url), " answers with more than the limit of ", detail::bytes_text(max_page_bytes)));
      });
  if (reply.status == 204) return Json::array();
  if (reply.status == 404)
    throw NoDicomwebService(text(shown_url(url), " answers with HTTP status 404; check the URL"));
  if (reply.status != 200) throw_status(url, reply, options);
  Json page = body.empty() ? Json::array() : Json::parse(body, nullptr, false);
  if (!page.is_array())
    throw NoDicomwebService(text(shown_url(url), " does not answer as a DICOMweb search does; check the URL"));
  return page;
}

// A server's text goes into a URL only if it is a UID.
bool is_uid(const std::string& uid) {
  return !uid.empty() && uid.front() != '.' && uid.find_first_not_of("0123456789.") == std::string::npos;
}

std::vector<detail::FileSource> download(const std::string& url, std::string_view syntax, const WebOptions& options) {
  constexpr const char* dicom = R"(multipart/related; type="application/dicom")";
  std::optional<detail::MultipartParser> body;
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
  detail::HttpReply reply = detail::http_get(url, fmt::format("{}; transfer-syntax={}", dicom, syntax), options, take);
  // Older servers cannot be asked for a syntax.
  if (reply.status == 400 || reply.status == 406 || reply.status == 415)
    reply = detail::http_get(url, dicom, options, take);
  if (reply.status == 206) throw FileError(text(shown_url(url), " can send only a part of the series"));
  if (reply.status != 200) throw_status(url, reply, options);
  if (!body) throw FileError(text(shown_url(url), " answers with nothing"));
  std::vector<detail::FileSource> files;
  about_url([&] {
    for (auto& part : body->finish())
      files.push_back({.path = fmt::format("{}/part-{}", shown_url(url), files.size() + 1), .bytes = std::move(part)});
  });
  return files;
}

bool has_other_syntax(const detail::FileSource& file) {
  if (!detail::is_dicom(*file.bytes)) return false;
  detail::DicomFileLayout file_layout;
  detail::failure_of([&] { file_layout.read(detail::InputFile(file), ""); });
  return file_layout.transfer_syntax != default_syntax;
}

// Whether an image was refused that the server could send in the default syntax instead.
bool needs_transcoding(const std::vector<detail::FileSource>& files, const detail::DiscoveryResult& found) {
  std::set<std::filesystem::path> refused;
  for (const detail::RefusedFile& refusal : found.refused) {
    if (refusal.kind != detail::RefusedFile::Kind::no_image) refused.insert(refusal.path);
  }
  return std::ranges::any_of(
      files, [&](const detail::FileSource& file) { return refused.contains(file.path) && has_other_syntax(file); });
}

// Empty if the server cannot transcode all files. The first failure then names the cause better than its status does.
detail::DiscoveryResult fetch_transcoded(const std::string& url, std::size_t file_count, const WebOptions& web,
                                         detail::IoJob& job) {
  std::vector<detail::FileSource> files;
  detail::failure_of([&] { files = download(url, default_syntax, web); });
  return files.size() >= file_count ? detail::discover(files, job) : detail::DiscoveryResult();
}

// Downloads a series again, once and uncompressed, if its pixels turn out to be undecodable during a load.
class TranscodingFallback {
 public:
  TranscodingFallback(std::string url, std::vector<detail::FileSource> files, WebOptions web)
      : url_(std::move(url)), files_(std::move(files)), web_(std::move(web)) {}

  LoadResult load(const detail::Series& series, std::size_t index, const LoadOptions& options, detail::IoJob& job) {
    std::optional<LoadResult> result;
    const std::string failure = detail::failure_of([&] { result = series.load(options, job); });
    const bool lacks_slices = !result || (!options.preview && result->stack.extent().depth < series.info.extent.depth);
    if (lacks_slices) {
      const std::vector<detail::Series>& all = transcoded(options, job);
      if (index < all.size() && all[index].info.extent == series.info.extent &&
          all[index].info.frames == series.info.frames)
        detail::failure_of([&] { result = all[index].load(options, job); });
    }
    if (!result) throw FileError(failure);
    if (series.dicom && !options.slices && result->stack.extent().depth == series.info.extent.depth)
      series.dicom->set_failures(options.frame, {});
    return *result;
  }

 private:
  const std::vector<detail::Series>& transcoded(const LoadOptions& options, detail::IoJob& job) {
    const std::lock_guard lock(mutex_);
    if (!transcoded_) {
      web_.stop = options.stop;
      web_.progress = options.progress;
      transcoded_ = std::ranges::any_of(files_, has_other_syntax)
                        ? fetch_transcoded(url_, files_.size(), web_, job).series
                        : std::vector<detail::Series>();
    }
    return *transcoded_;
  }

  std::string url_;
  std::vector<detail::FileSource> files_;
  std::mutex mutex_;
  WebOptions web_;
  std::optional<std::vector<detail::Series>> transcoded_;
};

WebSeries describe_match(const Json& result, const DicomwebUrl& address, const std::string& url) {
  const std::string study = address.study.empty() ? first_value(result, "0020000D") : address.study;
  const std::string series = first_value(result, "0020000E");
  if (!is_uid(study) || !is_uid(series)) throw FileError(text(shown_url(url), " lists a series with no valid UID"));
  const double instances = detail::parse_number(first_value(result, "00201209")).value_or(0);
  return {fmt::format("{}/studies/{}/series/{}", address.service, study, series), first_value(result, "00080060"),
          first_value(result, "0008103E"), static_cast<int>(std::clamp(instances, 0.0, 1e9))};
}

}  // namespace

bool is_dicomweb_series(const std::string& url) {
  const DicomwebUrl address(url);
  return !address.study.empty() && !address.series.empty();
}

std::vector<WebSeries> search_dicomweb(const std::string& url, const WebOptions& options) {
  const DicomwebUrl address(url);
  std::vector<WebSeries> found;
  std::set<std::string> seen;
  QidoQuery query(address.query);
  const std::size_t limit = query.limit;
  // A server may send fewer than it is asked for, or ignore the offset; so the end is a page with nothing new.
  while (found.size() < limit) {
    const std::size_t known = found.size();
    query.limit = std::min(page_size, limit - known);
    const Json page = search_page(address, query, options);
    query.offset += page.size();
    for (const Json& result : page) {
      WebSeries match = describe_match(result, address, url);
      if (found.size() < limit && seen.insert(first_value(result, "0020000E")).second)
        found.push_back(std::move(match));
    }
    if (found.size() == known) break;
    if (found.size() > max_results)
      throw Unsupported(
          text(shown_url(url), " has more than the limit of ", max_results, " series; narrow the search with a query"));
  }
  std::sort(found.begin(), found.end(), [](const WebSeries& a, const WebSeries& b) {
    return std::tie(b.instances, a.url) < std::tie(a.instances, b.url);
  });
  return found;
}

Catalog fetch_dicomweb(const std::string& series_url, const WebOptions& web, const OpenOptions& options) {
  if (!is_dicomweb_series(series_url))
    throw InvalidArgument(text(shown_url(series_url), " does not end in /studies/UID/series/UID"));
  detail::IoJob job(options);
  // First asks for the stored transfer syntax, which saves the server work and keeps the files compressed.
  const std::vector<detail::FileSource> files = download(series_url, "*", web);
  if (files.empty()) throw FileError(text(shown_url(series_url), " has no files"));
  detail::DiscoveryResult found = detail::discover(files, job);
  if (needs_transcoding(files, found)) {
    detail::DiscoveryResult transcoded = fetch_transcoded(series_url, files.size(), web, job);
    if (!transcoded.series.empty()) found = std::move(transcoded);
  } else {
    const auto fallback = std::make_shared<TranscodingFallback>(series_url, files, web);
    for (std::size_t index = 0; index < found.series.size(); ++index) {
      found.series[index].load = [fallback, series = found.series[index], index](const LoadOptions& load_options,
                                                                                 detail::IoJob& load_job) {
        return fallback->load(series, index, load_options, load_job);
      };
    }
  }
  return detail::CatalogState::make(shown_url(series_url), std::move(found), options);
}

}  // namespace lamina
