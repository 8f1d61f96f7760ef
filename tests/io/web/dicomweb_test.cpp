#include "lamina/dicomweb.hpp"

#include <atomic>
#include <chrono>

#include "dicom_writer.hpp"
#include "fixture.hpp"
#include "servers.hpp"

namespace lamina::test {
namespace {

using testing::EndsWith;
using testing::FieldsAre;

std::string one_match(int number) {
  return R"({"0020000D": {"Value": ["1.2"]}, "0020000E": {"Value": ["1.2.)" + std::to_string(number) + R"("]}})";
}

std::string multipart_reply(const std::string& file, const std::string& end = "--\r\n") {
  return FakeServer::reply(200, "--b1\r\nContent-Type: application/dicom\r\n\r\n" + file + "\r\n--b1" + end,
                           "Content-Type: Multipart/Related; boundary=\"b1\"; type=\"application/dicom\"\r\n");
}

const std::string series_path = "/studies/1.2/series/1.2.3";

TEST(DicomWeb, SearchesAndFetchesFromOrthanc) {
  if (!Orthanc::is_installed()) GTEST_SKIP() << "install orthanc and orthanc-dicomweb to run this test";
  const Orthanc server;
  const auto in_study = [](DicomWriter file) {
    return file.set(0x00100020, "LO", "phantom").set(0x0020000D, "UI", "2.25.9");
  };
  server.store(in_study(DicomWriter()).series("2.25.1").set(0x00080060, "CS", "MR").bytes());
  for (const int z : {2, 0, 1}) {
    server.store(in_study(DicomWriter({0, 0, 2.0 * z}, 1024 * z, {32, 32}))
                     .series("2.25.2")
                     .set(0x0008103E, "LO", "Chest")
                     .bytes(z == 1 ? syntax::jpeg_2000 : syntax::explicit_little));
  }
  for (const std::string path : {"", "/", "/studies/2.25.9"}) {
    EXPECT_THAT(search_dicomweb(server.dicomweb_url() + path),
                ElementsAre(FieldsAre(EndsWith("/dicom-web/studies/2.25.9/series/2.25.2"), "CT", "Chest", 3),
                            FieldsAre(EndsWith("2.25.1"), "MR", "", 1)));
  }
  const std::vector<WebSeries> found = search_dicomweb(server.dicomweb_url() + "/series?Modality=CT");
  ASSERT_EQ(found.size(), 1U);
  const Stack stack = fetch_dicomweb(found[0].url).load().stack;
  EXPECT_EQ(values_of(stack), counting(3 * 1024));
  EXPECT_THAT(center_of(stack, {0, 0, 2}), is_at(0, 0, 4));
  EXPECT_THAT([&] { return fetch_dicomweb(found[0].url + "7"); }, throws<FileError>("status 404"));
}

TEST(DicomWeb, FollowsShortPagesToTheEndAndStopsIfTheyRepeat) {
  const FakeServer paging([](const std::string& request) {
    const int offset = std::stoi(request.substr(request.find("offset=") + 7));
    return offset >= 6 ? FakeServer::reply(204)
                       : FakeServer::reply(200, "[" + one_match(offset) + "," + one_match(offset + 1) + "]");
  });
  EXPECT_EQ(search_dicomweb(paging.url).size(), 6U);
  const FakeServer repeating(
      [](const std::string& /*request*/) { return FakeServer::reply(200, "[" + one_match(1) + "]"); });
  EXPECT_EQ(search_dicomweb(repeating.url).size(), 1U);
}

TEST(DicomWeb, SendsTheTokenOnlyToTheServerThatWasNamed) {
  const FakeServer elsewhere([](const std::string& request) {
    return request.find("secret") == std::string::npos ? multipart_reply(DicomWriter().bytes())
                                                       : FakeServer::reply(500);
  });
  const FakeServer server([&](const std::string& request) {
    return FakeServer::reply(request.find("Authorization: Bearer secret\r\n") == std::string::npos ? 401 : 307, "",
                             "Location: " + elsewhere.url + "\r\n");
  });
  EXPECT_EQ(values_of(fetch_dicomweb(server.url + series_path, {.token = "secret"}).load().stack), counting(12));
  EXPECT_THAT([&] { return search_dicomweb(server.url); }, throws<FileError>("needs a token"));
  EXPECT_THAT([&] { return search_dicomweb(server.url, {.token = "other"}); },
              throws<FileError>("does not accept the token"));
  EXPECT_THAT([&] { return search_dicomweb(server.url, {.token = "a\r\nb"}); }, throws<InvalidArgument>("line break"));
  EXPECT_THAT([&] { return search_dicomweb(replaced(server.url, "//", "//me:password@")); },
              throws<FileError>(server.url + "/series answers"));
}

TEST(DicomWeb, AsksAgainIfTheServerCannotSendFilesAsItHasThem) {
  const FakeServer server([](const std::string& request) {
    return request.find("transfer-syntax") != std::string::npos ? FakeServer::reply(406, "no")
                                                                : multipart_reply(DicomWriter().bytes());
  });
  EXPECT_EQ(values_of(fetch_dicomweb(server.url + series_path).load().stack), counting(12));
}

TEST(DicomWeb, AsksForTheDefaultSyntaxIfItCannotDecodeTheFirstAnswer) {
  // The transfer syntax of MPEG-4.
  const std::string video = replaced(DicomWriter().bytes(syntax::rle), std::string("UI\x14\0", 4) + syntax::rle + '\0',
                                     std::string("UI\x18\0", 4) + "1.2.840.10008.1.2.4.102" + '\0');
  for (const bool can_transcode : {true, false}) {
    const FakeServer server([&](const std::string& request) {
      if (request.find("transfer-syntax=*") != std::string::npos) return multipart_reply(video);
      return can_transcode && request.find("transfer-syntax=1.2.840.10008.1.2.1\r") != std::string::npos
                 ? multipart_reply(DicomWriter().bytes())
                 : FakeServer::reply(406);
    });
    const auto fetch = [&] { return values_of(fetch_dicomweb(server.url + series_path).load().stack); };
    if (can_transcode) {
      EXPECT_EQ(fetch(), counting(12));
    } else {
      EXPECT_THAT(fetch, throws<Unsupported>("1.2.840.10008.1.2.4.102"));
    }
  }
}

TEST(DicomWeb, AsksForTheDefaultSyntaxOnceIfThePixelsCannotBeDecoded) {
  // The offset of the second RLE segment lies outside the frame.
  const std::string broken = replaced(DicomWriter().bytes(syntax::rle), stored_as<std::uint32_t>({2, 64, 88}),
                                      stored_as<std::uint32_t>({2, 64, 8800}));
  std::atomic<int> requests = 0;
  const FakeServer server([&](const std::string& request) {
    ++requests;
    return multipart_reply(request.find("transfer-syntax=*") != std::string::npos ? broken : DicomWriter().bytes());
  });
  const Catalog catalog = fetch_dicomweb(server.url + series_path);
  for (int load = 0; load < 2; ++load) EXPECT_EQ(values_of(catalog.load().stack), counting(12));
  EXPECT_EQ(requests, 2);
}

TEST(DicomWeb, AsksABusyServerAgainWhenItSays) {
  std::atomic<int> requests = 0;
  const FakeServer server([&](const std::string& /*request*/) {
    switch (requests++) {
      case 0: return FakeServer::reply(429, "slow down", "Retry-After: 1\r\n");
      case 1: return FakeServer::reply(503, "", "retry-after: Wed, 21 Oct 2015 07:28:00 GMT\r\n");
      default: return multipart_reply(DicomWriter().bytes());
    }
  });
  const auto start = std::chrono::steady_clock::now();
  EXPECT_EQ(values_of(fetch_dicomweb(server.url + series_path).load().stack), counting(12));
  EXPECT_GE(std::chrono::steady_clock::now() - start, std::chrono::seconds(1));
  EXPECT_EQ(requests, 3);
}

TEST(DicomWeb, DoesNotWaitForABusyServerForEver) {
  for (const auto& [header, count, advice] : {std::tuple{"Retry-After: 0\r\n", 6, "try again later"},
                                              {"Retry-After: 3600\r\n", 1, "try again in 3600 s"},
                                              {"Retry-After: Fri, 01 Jan 2100 00:00:00 GMT\r\n", 1, "try again in"},
                                              {"", 1, "try again later"}}) {
    std::atomic<int> requests = 0;
    const FakeServer server([&, headers = header](const std::string& /*request*/) {
      ++requests;
      return FakeServer::reply(503, "", headers);
    });
    EXPECT_THAT([&] { return search_dicomweb(server.url); }, throws<FileError>(advice));
    EXPECT_EQ(requests, count) << header;
  }
}

TEST(DicomWeb, StopsWhileItWaitsForABusyServer) {
  const FakeServer server(
      [](const std::string& /*request*/) { return FakeServer::reply(429, "slow down", "Retry-After: 100\r\n"); });
  std::stop_source source;
  bool has_reply = false;
  int reports_while_waiting = 0;
  // The transfer reports the bytes of the reply, and the wait after it reports none.
  const auto stop_in_wait = [&](const Progress& now) {
    if (now.done > 0) {
      has_reply = true;
    } else if (has_reply) {
      ++reports_while_waiting;
      source.request_stop();
    }
  };
  const WebOptions options{.stop = source.get_token(), .progress = stop_in_wait};
  EXPECT_THROW(static_cast<void>(search_dicomweb(server.url, options)), Cancelled);
  EXPECT_EQ(reports_while_waiting, 1);
}

TEST(DicomWeb, HonoursTheUsersLimitAndOffset) {
  // Sends two matches, whatever the limit.
  const FakeServer server([](const std::string& request) {
    if (request.find("limit=") != request.rfind("limit=") || request.find("offset=") != request.rfind("offset="))
      return FakeServer::reply(400);
    const int offset = std::stoi(request.substr(request.find("offset=") + 7));
    return FakeServer::reply(200, offset >= 8 ? "[]" : "[" + one_match(offset) + "," + one_match(offset + 1) + "]");
  });
  const auto numbers = [&](const std::string& query) {
    std::string last_digits;
    for (const WebSeries& series : search_dicomweb(server.url + query)) last_digits += series.url.back();
    return last_digits;
  };
  EXPECT_EQ(numbers("?limit=3"), "012");
  EXPECT_EQ(numbers("?offset=4&Modality=CT"), "4567");
  EXPECT_EQ(numbers("/series?Modality=CT&limit=1&offset=5"), "5");
  EXPECT_THAT([&] { return numbers("?limit=-1"); }, throws<InvalidArgument>("whole number"));
}

TEST(DicomWeb, EncodesRawCharactersInTheQueryOnlyOnce) {
  const FakeServer server([](const std::string& request) {
    const bool is_right = request.starts_with(
        "GET /my%20pacs/series?PatientName=M%C3%BCller%5EA*&SeriesDescription=5%25%20dose%20%232&includefield=");
    return is_right ? FakeServer::reply(200, "[" + one_match(1) + "]") : FakeServer::reply(400);
  });
  for (const char* rest : {"/my pacs?PatientName=M\u00FCller^A*&SeriesDescription=5% dose #2",
                           "/my%20pacs?PatientName=M%C3%BCller%5EA*&SeriesDescription=5%25%20dose%20%232"}) {
    EXPECT_EQ(search_dicomweb(server.url + rest).size(), 1U);
  }
}

TEST(DicomWeb, NamesAWrongOrBrokenAnswer) {
  const FakeServer page(
      [](const std::string& /*request*/) { return FakeServer::reply(200, "<html>", "Content-Type: text/html\r\n"); });
  EXPECT_THAT([&] { return search_dicomweb(page.url); }, throws<FileError>("does not answer as a DICOMweb search"));
  EXPECT_THAT([&] { return fetch_dicomweb(page.url + series_path); }, throws<FileError>("\"text/html\""));
  EXPECT_THAT([&] { return fetch_dicomweb(page.url); }, throws<InvalidArgument>("does not end in"));
  const FakeServer cut(
      [](const std::string& /*request*/) { return multipart_reply(DicomWriter().bytes(), "\r\n\r\nDI"); });
  EXPECT_THAT([&] { return fetch_dicomweb(cut.url + series_path); }, throws<FileError>("broke off after 1 file"));
  EXPECT_THAT([&] { return search_dicomweb("scan"); }, throws<InvalidArgument>("not an HTTP or HTTPS URL"));
}

TEST(DicomWeb, TakesNoHeaderThatNamesALocalFile) {
  const TempFolder folder;
  write_file(folder / "private", "12345678");
  const FakeServer server([&](const std::string& /*request*/) {
    return multipart_reply("NRRD0004\ntype: uchar\ndimension: 3\nsizes: 2 2 2\nencoding: raw\ndata file: " +
                           (folder / "private").string() + "\n");
  });
  EXPECT_THAT([&] { return fetch_dicomweb(server.url + series_path); }, throws<FileError>("did not come with it"));
}

TEST(DicomWeb, GivesUpOnASilentServerOrWhenAskedTo) {
  const FakeServer server([](const std::string& /*request*/) { return ""; });
  EXPECT_THAT([&] { return search_dicomweb(server.url, {.timeout_s = 1}); }, throws<FileError>("sent nothing for 1 s"));
  std::stop_source source;
  const WebOptions options{.stop = source.get_token(),
                           .progress = [&](const Progress& /*now*/) { source.request_stop(); }};
  EXPECT_THROW(static_cast<void>(fetch_dicomweb(server.url + series_path, options)), Cancelled);
}

}  // namespace
}  // namespace lamina::test
