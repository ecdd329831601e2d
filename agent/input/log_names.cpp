#include "agent/input/log_names.h"

namespace edgetop::agent {

std::string_view unrotated(std::string_view path) {
  const std::size_t folder = folder_of(path).size();
  std::string_view name = name_of(path);
  for (const std::string_view ending : {".gz", ".zst", ".xz", ".bz2", ".old"}) {
    if (name.size() > ending.size() && name.ends_with(ending)) name.remove_suffix(ending.size());
  }
  const std::size_t numbers = name.find_last_not_of("0123456789.-_:T") + 1;
  const std::size_t separator = name.find_first_of(".-_", numbers);
  if (separator > 0 && name.find_first_of("0123456789", separator) != std::string_view::npos) {
    name = name.substr(0, separator);
  }
  return path.substr(0, folder + name.size());
}

}  // namespace edgetop::agent
