#pragma once

#include <string>
#include <string_view>

namespace edgetop::web {

// One HTML file that needs nothing else, showing the output of `edgetop report --output json` with the
// dashboard's components.
std::string report_page(std::string_view report_json);

}  // namespace edgetop::web
