#pragma once

#include "cli/remote/remote.h"

// The text of `edgetop nodes`.
namespace edgetop::cli {

std::string nodes_table(const Remote& remote);
// Retires the node, and says for how long to leave its agent running.
std::string retire_node(const Remote& remote, const std::string& name);

}  // namespace edgetop::cli
