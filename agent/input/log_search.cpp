#include "agent/input/log_search.h"

#include <dirent.h>
#include <fnmatch.h>

#include <filesystem>

#include "agent/input/log_names.h"

namespace edgetop::agent {
namespace {

bool name_matches(const std::string& pattern, const std::string& name) {
  return pattern == name || ::fnmatch(pattern.c_str(), name.c_str(), FNM_PERIOD) == 0;
}

bool means_absent(int error) { return error == ENOENT || error == ENOTDIR; }

}  // namespace

LogSearch::LogSearch(const std::vector<LogSource>& sources, FolderWatch& watch, Troubles& troubles)
    : watch_(watch), troubles_(troubles) {
  std::map<std::string, std::vector<std::string>> expanded;
  for (std::size_t source = 0; source < sources.size(); ++source) {
    const std::string& glob = sources[source].config.path;
    const auto [folders, added] = expanded.try_emplace(std::string(folder_of(glob)));
    if (added) folders->second = folders_matching(folders->first);
    for (const std::string& folder : folders->second) {
      folders_[folder].patterns.emplace_back(name_of(glob), source);
    }
  }
  for (const auto& [folder, wanted] : std::map(folders_)) follow_links(folder, wanted);
}

// Watches each folder in which a new name could change the result.
std::vector<std::string> LogSearch::folders_matching(const std::string& pattern) {
  std::vector<std::string> folders = {"/"};
  for (const std::string part : std::filesystem::path(pattern).relative_path()) {
    if (part.empty()) continue;
    const bool wild = part.find_first_of("*?[") != std::string::npos;
    std::vector<std::string> deeper;
    for (const std::string& folder : folders) {
      if (wild) watch_.watch(folder, false);
      for (const std::string& name : wild ? list(folder, false) : std::vector{part}) {
        if (!name_matches(part, name)) continue;
        std::error_code error;
        const std::string real = std::filesystem::canonical(folder + name, error);
        if (real != folder + name) watch_.watch(folder, false);
        if (!error && std::filesystem::is_directory(real, error)) {
          deeper.push_back(real.ends_with('/') ? real : real + '/');
        }
        if (error && !means_absent(error.value())) troubles_.report(folder + name, error.message());
      }
    }
    folders = std::move(deeper);
  }
  return folders;
}

std::vector<std::string> LogSearch::list(const std::string& folder, bool links_only) {
  std::vector<std::string> names;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(::opendir(folder.c_str()), ::closedir);
  if (!listing) {
    if (!means_absent(errno)) troubles_.report(folder, std::generic_category().message(errno));
    return names;
  }
  while (const dirent* entry = ::readdir(listing.get())) {
    const std::string_view name = entry->d_name;
    if (name == "." || name == "..") continue;
    if (!links_only || entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN) names.emplace_back(name);
  }
  return names;
}

void LogSearch::follow_links(const std::string& folder, const Folder& wanted) {
  for (const std::string& name : list(folder, true)) {
    const std::size_t source = wanted.source_naming(name);
    if (source == kNoSource) continue;
    // Not canonical(): while a log is being rotated its link leads nowhere, yet says where to look.
    std::error_code error;
    std::filesystem::path target = folder + name;
    for (int links = 0; links < 16 && std::filesystem::is_symlink(target, error); ++links) {
      target = target.parent_path() / std::filesystem::read_symlink(target, error);
    }
    const std::string real = std::filesystem::weakly_canonical(target, error);
    if (error) {
      troubles_.report(folder + name, error.message());
    } else {
      folders_[std::string(folder_of(real))].names.emplace(name_of(real), source);
    }
  }
}

void LogSearch::add_family(const LogState& log) {
  if (log.source == kNoSource) return;
  folders_[std::string(folder_of(log.path))].families.emplace(name_of(unrotated(log.path)), log.source);
}

void LogSearch::add_strangers(const std::string& path) {
  folders_[std::string(folder_of(path))].strangers = true;
}

std::size_t LogSearch::Folder::source_naming(const std::string& name) const {
  for (const auto& [pattern, source] : patterns) {
    if (name_matches(pattern, name)) return source;
  }
  const auto linked = names.find(name);
  return linked == names.end() ? kNoSource : linked->second;
}

std::size_t LogSearch::run(const std::function<void(Sighting)>& see) {
  std::size_t names = 0;
  for (const auto& [folder, wanted] : folders_) {
    watch_.watch(folder, true);
    for (const std::string& name : list(folder, false)) {
      ++names;
      Sighting file{.path = folder + name, .source = wanted.source_naming(name)};
      file.named = file.source != kNoSource;
      const std::string stem(unrotated(name));
      if (!file.named && stem != name) {
        const auto family = wanted.families.find(stem);
        file.source = family == wanted.families.end() ? wanted.source_naming(stem) : family->second;
      }
      if (file.source == kNoSource && !wanted.strangers && !wanted.families.contains(name)) continue;
      struct stat status {};
      if (::lstat(file.path.c_str(), &status) != 0) {
        if (!means_absent(errno)) troubles_.report(folder, std::generic_category().message(errno));
      } else if (S_ISREG(status.st_mode)) {
        file.stamp = stamp_of(status);
        see(std::move(file));
      }
    }
  }
  return names + folders_.size();
}

}  // namespace edgetop::agent
