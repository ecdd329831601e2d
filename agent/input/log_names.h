#pragma once

#include <string_view>

namespace edgetop::agent {

// The name that a log had before rotation: access.log for access.log.2.gz or access.log-20260101.
// Any other name is returned as it is.
std::string_view unrotated(std::string_view path);

// The two sides of an absolute path's last slash. The folder keeps the slash.
inline std::string_view folder_of(std::string_view path) { return path.substr(0, path.rfind('/') + 1); }
inline std::string_view name_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace edgetop::agent
