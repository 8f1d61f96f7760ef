#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <thread>

#include "support/support.hpp"

// Servers on the loopback interface, which last as long as their objects.
namespace lamina::test {

/// A scripted HTTP server. Sends `answer(request)` verbatim and closes the connection. If the answer is empty, the
/// server stays silent until the client hangs up.
class FakeServer {
 public:
  explicit FakeServer(std::function<std::string(const std::string& request)> answer);
  ~FakeServer();
  FakeServer(const FakeServer&) = delete;
  FakeServer& operator=(const FakeServer&) = delete;

  [[nodiscard]] static std::string reply(int status, const std::string& body = "", const std::string& headers = "");

  std::string url;

 private:
  int socket_;
  std::thread thread_;
};

/// Runs Orthanc, a real DICOM server, with its DICOMweb plugin.
class Orthanc {
 public:
  [[nodiscard]] static bool is_installed();

  Orthanc();
  ~Orthanc();
  Orthanc(const Orthanc&) = delete;
  Orthanc& operator=(const Orthanc&) = delete;

  void store(const std::string& dicom_file) const;
  [[nodiscard]] std::string dicomweb_url() const { return root_ + "/dicom-web"; }

 private:
  TempFolder folder_;
  std::string root_;
  pid_t child_ = 0;
};

}  // namespace lamina::test
