#pragma once

#include "protocol/plan/plan.h"

namespace edgetop {

// The id that a table has under the plan's other rules.
TableId table_id(const Plan& plan, const Table& table);

}  // namespace edgetop
