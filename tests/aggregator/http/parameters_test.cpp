#include "aggregator/http/parameters.h"

#include <gmock/gmock.h>

namespace edgetop::aggregator {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

constexpr Time kNow{Duration{1767225600}};

http::Fields fields_of(const std::string& query) {
  http::Request request;
  http::parse_target("/?" + query, request);
  return request.parameters;
}

TopRequest top(const std::string& query, const Viewer& viewer = {}) {
  return read_top_request(fields_of(query), viewer, kNow);
}

std::string complaint(const std::string& query) {
  try {
    top(query);
  } catch (const UsageError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Parameters, TheScopeFollowsFromWhatIsGivenAndWhoAsks) {
  EXPECT_EQ(top("level=&scope=").query.scope, Scope{});
  EXPECT_EQ(top("scope=Img.Example").query.scope, (Scope{Level::domain, "img.example"}));
  EXPECT_EQ(top("level=user&scope=Acme").query.scope, (Scope{Level::user, "Acme"}));
  EXPECT_EQ(top("", "acme").query.scope, (Scope{Level::user, "acme"}));
  EXPECT_EQ(top("scope=a%5Cx1Bb").query.scope.name, "a\033b");
}

TEST(Parameters, AnOffsetWorksWithItsPlusUnescaped) {
  EXPECT_EQ(top("at=2026-01-01T02:00:00+02:00").query.at, kNow);
  EXPECT_EQ(top("at=2026-01-01T02:00:00%2B02:00").query.at, kNow);
}

TEST(Parameters, ARangeEndsNowUnlessToldOtherwise) {
  EXPECT_EQ(top("from=-5m").query.range, (Range{kNow - Duration{300}, kNow}));
}

TEST(Parameters, AComplaintStartsWithTheParameter) {
  const std::pair<std::string, std::string> wrong[] = {{"n=0", "n: "},
                                                       {"n=10001", "n: "},
                                                       {"n=-1", "n: "},
                                                       {"n=5x", "n: "},
                                                       {"n=1&n=2", "n: "},
                                                       {"level=planet", "level: "},
                                                       {"level=user", "scope: "},
                                                       {"level=global&scope=a", "scope: "},
                                                       {"at=noon", "at: "},
                                                       {"to=now", "to: "},
                                                       {"from=now", "from: "},
                                                       {"from=-1h&window=hour", "from: "},
                                                       {"format=xml", "format: "},
                                                       {"exclude=" + std::string(1025, '*'), "exclude: "}};
  for (const auto& [query, start] : wrong) EXPECT_THAT(complaint(query), StartsWith(start)) << query;
  EXPECT_THAT(complaint("windw=hour"), HasSubstr("window"));
}

TEST(Parameters, ALongerSeriesGetsALongerStep) {
  const auto step = [](const std::string& query) {
    return read_series_request(fields_of(query), {}, kNow).step;
  };
  EXPECT_EQ(step("from=-1d"), Duration{60});
  EXPECT_EQ(step("from=-30d"), Duration{3600});
  EXPECT_EQ(step("step=300"), Duration{300});
  EXPECT_EQ(step("step=2h"), Duration{7200});
  EXPECT_THROW(step("step=90s"), UsageError);
  EXPECT_THROW(step("step=0"), UsageError);
}

}  // namespace
}  // namespace edgetop::aggregator
