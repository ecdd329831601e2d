#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "agent/plugin/ring_layout.h"

namespace edgetop::agent {

struct RingShape {
  std::uint32_t lanes = 0;
  std::uint64_t lane_bytes = 0;

  bool operator==(const RingShape&) const = default;
};

// A ring file, locked against other agents. Only its counters are mapped. Records are copied out,
// so that no writer can change one after it was checked, and the ring takes none of the agent's memory.
class RingFile {
 public:
  // Null if the file is absent or no ring. Throws Error if it cannot be opened, or another agent has it.
  static std::unique_ptr<RingFile> open(const std::filesystem::path& path);
  // An empty ring with all of its space allocated, which replaces any file at `path`. Throws Error.
  static std::unique_ptr<RingFile> create(const std::filesystem::path& path, RingShape shape);
  ~RingFile();

  std::uint64_t id() const { return header_.id; }
  RingShape shape() const { return {header_.lanes, header_.lane_bytes}; }
  bool is_at(const std::filesystem::path& path) const;
  // Whether its size and header are as they were. Ask just before lane(): touching a file that was
  // cut short raises SIGBUS.
  bool intact() const;

  // Other processes may write anything here. -1 is the lane of the writers without one.
  ring_lane& lane(int index);
  bool copy(int lane, std::uint64_t offset, std::span<char> out) const;

  // Tells the writers to look for a new file.
  void retire();
  bool retired() const;

 private:
  struct Handles;
  RingFile(std::unique_ptr<Handles> handles, const ring_header& header);

  std::unique_ptr<Handles> handles_;
  ring_header header_;
};

}  // namespace edgetop::agent
