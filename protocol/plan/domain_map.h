#pragma once

#include <map>
#include <string>
#include <string_view>

namespace edgetop {

// Values by domain name. `*.example.com` stands for all names below example.com, and `*` for all.
template <typename T>
struct DomainMap {
  std::map<std::string, T, std::less<>> exact;
  std::map<std::string, T, std::less<>> by_suffix;  // without the `*`

  bool empty() const { return exact.empty() && by_suffix.empty(); }

  // That of the most specific name that fits a normalised domain, or null.
  const T* find(std::string_view domain) const {
    if (const auto found = exact.find(domain); found != exact.end()) return &found->second;
    for (std::size_t dot = 0; !by_suffix.empty() && dot < domain.size();) {
      dot = std::min(domain.find('.', dot + 1), domain.size());
      if (const auto found = by_suffix.find(domain.substr(dot)); found != by_suffix.end())
        return &found->second;
    }
    return nullptr;
  }
};

}  // namespace edgetop
