#include "agent/count/domain_rows.h"

#include <algorithm>
#include <bit>

namespace edgetop::agent {

void DomainRows::make_room(Row& row) {
  constexpr std::size_t kFirstCells = 3;
  const std::size_t capacity = row.size;
  if (capacity > 0) sum_up(row);
  // With a third free, each cell added pays for summing three at most.
  if (3 * row.size < 2 * capacity) return;
  const std::size_t more = std::max(kFirstCells, capacity < 128 ? capacity : capacity / 2);
  ZeroedArray<Cell> cells(capacity + more);
  std::copy_n(row.cells.begin(), row.size, cells.begin());
  row.cells = std::move(cells);
  capacity_ += more;
  largest_ = std::max(largest_, row.cells.bytes());
}

void DomainRows::sum_up(Row& row) {
  const std::size_t slots = std::bit_ceil(2 * row.size);
  if (places_.size() < slots) places_ = ZeroedArray<std::uint32_t>(slots);
  const int shift = 64 - std::countr_zero(slots);
  std::uint32_t* const places = places_.begin();
  Cell* const cells = row.cells.begin();
  std::uint32_t size = 0;
  for (const Cell cell : std::span(cells, row.size)) {
    const std::uint64_t mixed = cell.key * multiplier_;
    std::size_t at = (mixed ^ mixed >> 32) * 0xbf58476d1ce4e5b9 >> shift;
    while (places[at] != 0 && cells[places[at] - 1].key != cell.key) at = (at + 1) & (slots - 1);
    if (places[at] != 0 && cells[places[at] - 1].requests <= UINT32_MAX - cell.requests) {
      Cell& sum = cells[places[at] - 1];
      sum.requests += cell.requests;
      sum.bytes = plus(sum.bytes, cell.bytes);
    } else {
      cells[size] = cell;
      places[at] = ++size;
    }
  }
  row.size = size;
  std::fill_n(places, slots, 0);
}

}  // namespace edgetop::agent
