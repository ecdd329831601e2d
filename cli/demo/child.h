#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>

namespace edgetop::demo {

// A daemon that runs for as long as this object, and never outlives this process.
class Child {
 public:
  // Starts `program --config FOLDER/NAME.json`, taking the program from beside this one. Its output goes
  // to FOLDER/NAME.out. Throws Error.
  Child(const std::string& program, const std::filesystem::path& folder, const std::string& name);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  // Throws Error, with what the daemon said, if it has ended.
  void require_running();

 private:
  std::string name_;
  std::filesystem::path output_;
  pid_t pid_ = 0;  // 0 once it has been waited for
};

}  // namespace edgetop::demo
