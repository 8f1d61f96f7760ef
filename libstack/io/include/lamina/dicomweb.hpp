#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "lamina/io.hpp"

// Searches and fetches over DICOMweb (QIDO-RS and WADO-RS). Lamina contacts only the URL that it is given, and where
// that redirects to. The calls are safe from any thread. They throw `InvalidArgument` for a URL that is not HTTP or
// HTTPS, `FileError` if the server cannot be reached, refuses or answers wrongly, `Unsupported` past a limit, and
// `Cancelled`. A request that gets the status 429 or 503 with a Retry-After header is repeated up to 5 times, after
// waiting for 120 s at most in all.
namespace lamina {

/// Thrown by a search if the server answers, but has no DICOMweb service at the URL.
class NoDicomwebService : public FileError {
 public:
  using FileError::FileError;
};

struct WebOptions {
  /// Sent as a bearer token, and not to another host that the server redirects to. Empty for none.
  std::string token;
  /// How long the server may take to accept the connection, or send nothing.
  int timeout_s = 30;
  std::stop_token stop;
  ProgressCallback progress;
};

/// One series that `search_dicomweb` found. Each string is one line of valid UTF-8.
struct WebSeries {
  /// The URL to pass to `fetch_dicomweb`.
  std::string url;
  std::string modality;
  std::string description;
  /// How many DICOM instances the series has, or 0 if the server does not say.
  int instances = 0;
};

/// Whether the URL ends in `/studies/UID/series/UID`.
[[nodiscard]] bool is_dicomweb_series(const std::string& url);

/// Lists the series of a service, such as `https://pacs.example/dicom-web`, or of one `/studies/UID`. The series with
/// the most instances comes first. A query in the URL, such as `?Modality=CT`, narrows the search. Its `limit` and
/// `offset` choose among the matches in the server's order. Spaces and other raw characters are percent-encoded.
[[nodiscard]] std::vector<WebSeries> search_dicomweb(const std::string& url, const WebOptions& options = {});

/// Downloads a series into memory that the catalog owns, and lists its volumes as `Catalog::open` does. If Lamina
/// cannot decode the transfer syntax, it downloads the series again as Explicit VR Little Endian. A failure that shows
/// only in decoding makes `Catalog::load` do that, once; the catalog keeps a copy of `web` for this.
[[nodiscard]] Catalog fetch_dicomweb(const std::string& series_url, const WebOptions& web = {},
                                     const OpenOptions& options = {});

}  // namespace lamina
