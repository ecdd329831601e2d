#include "agent/store/tree.h"

#include <endian.h>

#include <algorithm>
#include <bit>
#include <cstring>

namespace edgetop::agent {
namespace {

constexpr std::size_t kMaxHeight = 40;

std::size_t common_prefix(std::string_view a, std::string_view b) {
  const std::size_t most = std::min(a.size(), b.size());
  std::size_t size = 0;
  for (; size + 8 <= most; size += 8) {
    std::uint64_t x = 0;
    std::uint64_t y = 0;
    std::memcpy(&x, a.data() + size, 8);
    std::memcpy(&y, b.data() + size, 8);
    if (x != y) return size + static_cast<std::size_t>(std::countr_zero(le64toh(x ^ y))) / 8;
  }
  while (size < most && a[size] == b[size]) ++size;
  return size;
}

char* put_text(char* out, std::string_view text) {
  return std::copy(text.begin(), text.end(), put_number(out, text.size()));
}

bool comes_later(const TreeCursor* a, const TreeCursor* b) { return a->key() > b->key(); }

}  // namespace

void TreeWriter::add(std::string_view key, const Counts& counts) {
  char value[2 * kMaxNumberBytes];
  add(0, key, {value, put_number(put_number(value, counts.requests), counts.bytes)});
}

void TreeWriter::add(std::size_t height, std::string_view key, std::string_view value) {
  OpenBlock& block = open_[height];
  // Two entries at least, or keys longer than a block would pile up heights without end.
  if (block.used >= blocks_.block_bytes() && block.entries >= 2) close_into_parent(height);

  const std::size_t shared = block.entries == 0 ? 0 : common_prefix(block.last_key, key);
  const std::size_t most = block.used + 3 * kMaxNumberBytes + key.size() + value.size();
  if (block.bytes.size() < most) block.bytes.resize(most + blocks_.block_bytes());
  char* out = put_number(block.bytes.data() + block.used, shared);
  out = put_text(put_text(out, key.substr(shared)), value);
  block.used = static_cast<std::size_t>(out - block.bytes.data());
  block.last_key = key;
  ++block.entries;
}

BlockRef TreeWriter::close(std::size_t height) {
  OpenBlock& block = open_[height];
  const BlockRef ref = blocks_.put({block.bytes.data(), block.used}, static_cast<unsigned>(height));
  block.used = block.entries = 0;
  return ref;
}

void TreeWriter::close_into_parent(std::size_t height) {
  const BlockRef ref = close(height);
  top_ = std::max(top_, height + 1);
  if (open_.size() <= top_) open_.emplace_back();
  Encoder value;
  value(ref.offset, ref.size);
  add(height + 1, open_[height].last_key, value.bytes);
}

BlockRef TreeWriter::finish() {
  if (open_[0].entries == 0) return {};
  for (std::size_t height = 0; height < top_; ++height) close_into_parent(height);
  return close(std::exchange(top_, 0));
}

void TreeCursor::Place::read_entry() {
  const std::uint64_t shared = rest.number();
  const std::string_view suffix = rest.text();
  if (shared > key_size) throw Damage("a key shares more than the one before it has");
  key_size = shared + suffix.size();
  if (key_buffer.size() < key_size) key_buffer.resize(key_size + 64);
  std::memcpy(key_buffer.data() + shared, suffix.data(), suffix.size());
  value = rest.text();
}

void TreeCursor::open(const FileReader& file, BlockRef root) {
  file_ = &file;
  valid_ = false;
  if (root.size == 0) return;
  if (places_.empty()) places_.push_back(std::make_unique<Place>());
  read_block(file, root, places_[0]->block);
  top_ = places_[0]->block.height;
  if (top_ > kMaxHeight) throw Damage("a tree is too high");
  while (places_.size() <= top_) places_.push_back(std::make_unique<Place>());
  std::swap(places_[0], places_[top_]);
  leaf_ = places_[0].get();

  Place& top = *places_[top_];
  top.rest = Decoder(top.block.payload);
  top.key_size = 0;
  top.read_entry();
  for (std::size_t height = top_; height-- > 0;) descend(height);
  valid_ = true;
}

// To the first entry of the block that the place above names.
void TreeCursor::descend(std::size_t height) {
  BlockRef ref;
  Decoder(places_[height + 1]->value)(ref.offset, ref.size);
  Place& place = *places_[height];
  read_block(*file_, ref, place.block);
  if (place.block.height != height) throw Damage("a block is at the wrong height");
  place.rest = Decoder(place.block.payload);
  place.key_size = 0;
  place.read_entry();
}

bool TreeCursor::step(std::size_t height) {
  Place& place = *places_[height];
  if (!place.rest.done()) {
    place.read_entry();
    return true;
  }
  if (height == top_ || !step(height + 1)) return false;
  descend(height);
  return true;
}

bool TreeCursor::seek(std::string_view key) {
  valid_ = valid_ && seek(0, key);
  return valid_ && this->key() == key;
}

bool TreeCursor::seek(std::size_t height, std::string_view key) {
  if (height < top_ && places_[height + 1]->key() < key) {
    if (!seek(height + 1, key)) return false;
    descend(height);
  }
  for (Place& place = *places_[height]; place.key() < key; place.read_entry()) {
    if (place.rest.done()) return false;
  }
  return true;
}

TreeUnion::TreeUnion(std::span<TreeCursor> cursors) {
  for (TreeCursor& cursor : cursors) {
    if (cursor.valid()) push(&cursor);
  }
}

void TreeUnion::push(TreeCursor* cursor) {
  waiting_.push_back(cursor);
  std::push_heap(waiting_.begin(), waiting_.end(), comes_later);
}

// Puts `cursor` in place of the heap's top.
void TreeUnion::sink(TreeCursor* cursor) {
  std::size_t at = 0;
  for (std::size_t child = 1; child < waiting_.size(); child = 2 * at + 1) {
    if (child + 1 < waiting_.size() && comes_later(waiting_[child], waiting_[child + 1])) ++child;
    if (!comes_later(cursor, waiting_[child])) break;
    waiting_[at] = waiting_[child];
    at = child;
  }
  waiting_[at] = cursor;
}

bool TreeUnion::next() {
  // One moved cursor stays outside the heap, to take the place of its top in a single pass.
  TreeCursor* least = nullptr;
  for (TreeCursor* cursor : here_) {
    cursor->next();
    if (!cursor->valid()) continue;
    if (least != nullptr) push(least);
    least = cursor;
  }
  here_.clear();
  if (least != nullptr) {
    if (!waiting_.empty() && comes_later(least, waiting_.front()))
      sink(std::exchange(least, waiting_.front()));
    here_.push_back(least);
  }
  while (!waiting_.empty() && (here_.empty() || waiting_.front()->key() == key())) {
    here_.push_back(waiting_.front());
    TreeCursor* last = waiting_.back();
    waiting_.pop_back();
    if (!waiting_.empty()) sink(last);
  }
  return !here_.empty();
}

Counts TreeUnion::sum() const {
  Counts sum;
  for (const TreeCursor* cursor : here_) sum += cursor->counts();
  return sum;
}

}  // namespace edgetop::agent
