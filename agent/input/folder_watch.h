#pragma once

#include <map>
#include <set>
#include <string>

#include "service/descriptor.h"

namespace edgetop::agent {

// Says early what the next scan would find. It may miss changes, as on network file systems.
class FolderWatch {
 public:
  struct News {
    std::set<std::string> written;  // paths
    bool names_changed = false;
    bool more = false;  // another call may have more
  };

  FolderWatch();
  // For changes of names and permissions; with `writes`, also for writes to its files.
  void watch(const std::string& folder, bool writes);
  // Ends the watches that have not been asked for since the last call.
  void forget_others();
  News news();

 private:
  Descriptor inotify_;
  std::map<int, std::string> folders_;
  std::set<int> asked_for_;
  bool warned_ = false;
};

}  // namespace edgetop::agent
