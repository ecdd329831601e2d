#pragma once

#include <filesystem>

#include "cli/remote/remote.h"

namespace edgetop::cli {

// Sends each window of a backfill's folder, and prints what became of it.
void import_folder(const Remote& remote, const std::filesystem::path& folder, bool replace);

}  // namespace edgetop::cli
