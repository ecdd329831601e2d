#pragma once

#include <filesystem>

#include "service/descriptor.h"

namespace edgetop {

// A daemon's state folder, which no other process can take while this lives.
class StateFolder {
 public:
  // An empty `configured` means systemd's STATE_DIRECTORY, else the program's XDG state folder.
  // Creates it if need be. Throws Error if that fails, or it is taken.
  StateFolder(std::filesystem::path configured, const std::string& program);

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  Descriptor lock_;
};

}  // namespace edgetop
