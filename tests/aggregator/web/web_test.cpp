#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "aggregator/web/assets.h"
#include "aggregator/web/report_page.h"

namespace edgetop::web {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Assets, EveryFileOfThePageIsBuiltInByteForByte) {
  for (const char* folder : {"aggregator/web/page", "aggregator/web/vendor/uplot"}) {
    for (const auto& file : std::filesystem::directory_iterator(folder)) {
      std::ostringstream bytes;
      bytes << std::ifstream(file.path()).rdbuf();
      const Asset asset = find_asset("/" + file.path().filename().string()).value_or(Asset{});
      EXPECT_TRUE(asset.bytes == bytes.str()) << file;
    }
  }
}

TEST(Assets, HaveTheTypesThatBrowsersInsistOn) {
  EXPECT_EQ(find_asset("/").value_or(Asset{}).content_type, "text/html; charset=utf-8");
  EXPECT_EQ(find_asset("/app.js").value_or(Asset{}).content_type, "text/javascript; charset=utf-8");
  EXPECT_EQ(find_asset("/style.css").value_or(Asset{}).content_type, "text/css; charset=utf-8");
}

TEST(Assets, NoOtherPathIsFound) {
  for (const char* path : {"", "app.js", "/page/app.js", "/../assets.cpp", "/app.js/"}) {
    EXPECT_FALSE(find_asset(path)) << path;
  }
}

TEST(ReportPage, HoldsTheReportUnchangedWhateverItsKeys) {
  const nlohmann::json report = {{"key", "</script><!--<script> \\x1b \\< é"}};
  const std::string page = report_page(report.dump());

  const std::string opening = R"(id="report">)";
  const std::size_t from = page.find(opening) + opening.size();
  EXPECT_EQ(nlohmann::json::parse(page.substr(from, page.find('<', from) - from)), report);
}

TEST(ReportPage, RefersToNoOtherFile) {
  const std::string page = report_page("{}");
  EXPECT_THAT(page, HasSubstr("function boardTable("));
  for (const char* reference : {"from \"./", " src=", "<link", "@import", "url("}) {
    EXPECT_THAT(page, Not(HasSubstr(reference)));
  }
}

}  // namespace
}  // namespace edgetop::web
