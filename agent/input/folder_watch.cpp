#include "agent/input/folder_watch.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <utility>

#include "service/log.h"

namespace edgetop::agent {

FolderWatch::FolderWatch() : inotify_(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {}

void FolderWatch::watch(const std::string& folder, bool writes) {
  const std::uint32_t names = IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB | IN_MOVE_SELF;
  const int watch = ::inotify_add_watch(inotify_.get(), folder.c_str(),
                                        IN_ONLYDIR | IN_MASK_ADD | names | (writes ? IN_MODIFY : 0));
  if (watch >= 0) {
    asked_for_.insert(watch);
    if (writes || !folders_.contains(watch)) folders_[watch] = folder;
  } else if ((errno == ENOSPC || errno == EBADF) && !std::exchange(warned_, true)) {
    log::warning("{}: cannot be watched, so new lines are noticed later; raise the fs.inotify limits",
                 folder);
  }
}

void FolderWatch::forget_others() {
  std::erase_if(folders_, [&](const auto& watched) {
    if (asked_for_.contains(watched.first)) return false;
    ::inotify_rm_watch(inotify_.get(), watched.first);
    return true;
  });
  asked_for_.clear();
}

FolderWatch::News FolderWatch::news() {
  News news;
  std::array<char, 16384> room;
  const ssize_t size = ::read(inotify_.get(), room.data(), room.size());
  for (ssize_t at = 0; at < size;) {
    inotify_event event{};
    std::memcpy(&event, room.data() + at, sizeof event);
    const char* name = room.data() + at + sizeof event;
    at += static_cast<ssize_t>(sizeof event + event.len);
    const auto folder = folders_.find(event.wd);
    if ((event.mask & IN_MODIFY) == 0) {
      news.names_changed = true;
    } else if (folder != folders_.end() && event.len > 0) {
      news.written.insert(folder->second + name);
    }
  }
  news.more = size > static_cast<ssize_t>(room.size() / 2);
  return news;
}

}  // namespace edgetop::agent
