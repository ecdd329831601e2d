#include "protocol/wire/pack.h"

#include <xxhash.h>

#include <msgpack/pack.hpp>

#include "protocol/wire/fields.h"

namespace edgetop::wire {
namespace {

struct Bytes {
  std::string text;
  void write(const char* data, std::size_t size) { text.append(data, size); }
};

// The different keys of one message, in the order of their first use.
class KeyTable {
 public:
  // 0 for a key that is new, else its place in the table, from 1.
  std::uint32_t refer_to(const std::string& key) {
    if (keys_.size() * 2 >= places_.size()) grow();
    std::uint32_t& place = slot_of(key);
    if (place != 0) return place;
    keys_.push_back(&key);
    place = static_cast<std::uint32_t>(keys_.size());
    return 0;
  }
  const std::vector<const std::string*>& keys() const { return keys_; }

 private:
  // Open addressing takes a fifth of the memory of an unordered_map, which counts in an agent.
  std::uint32_t& slot_of(const std::string& key) {
    // Clients choose the keys, so the seed is an address that they cannot know.
    for (auto hash = XXH3_64bits_withSeed(key.data(), key.size(), reinterpret_cast<std::uintptr_t>(this));;
         ++hash) {
      std::uint32_t& place = places_[hash & (places_.size() - 1)];
      if (place == 0 || *keys_[place - 1] == key) return place;
    }
  }
  void grow() {
    places_.assign(std::max<std::size_t>(64, places_.size() * 2), 0);
    std::uint32_t place = 0;
    for (const std::string* key : keys_) slot_of(*key) = ++place;
  }

  std::vector<const std::string*> keys_;
  std::vector<std::uint32_t> places_;
};

class Packer {
 public:
  template <typename Message>
  std::string pack_message(const Message& message) && {
    array(2);
    put(message);
    array(table_.keys().size());
    for (const std::string* key : table_.keys()) put(*key);
    return std::move(bytes_.text);
  }

 private:
  void array(std::size_t size) { out_.pack_array(static_cast<std::uint32_t>(size)); }

  void put(bool flag) { flag ? out_.pack_true() : out_.pack_false(); }
  void put(std::unsigned_integral auto number) { out_.pack_uint64(number); }
  void put(Level level) { out_.pack_uint8(static_cast<std::uint8_t>(level)); }
  void put(Value value) { out_.pack_uint8(static_cast<std::uint8_t>(value)); }
  void put(Time time) { out_.pack_int64(time.time_since_epoch().count()); }
  void put(const std::string& text) {
    const auto size = static_cast<std::uint32_t>(text.size());
    out_.pack_str(size).pack_str_body(text.data(), size);
  }
  void put(Keyed<const std::string> key) { put(table_.refer_to(key.text)); }
  void put(const std::vector<std::string>& keys) {
    array(keys.size());
    for (const std::string& key : keys) put(Keyed{key});
  }
  // Columns compress better than rows, and the steps between ranked values are small.
  void put(const std::vector<Entry>& entries) {
    array(2);
    array(entries.size());
    for (const Entry& entry : entries) put(Keyed{entry.key});
    array(entries.size());
    for (std::size_t at = 0; at < entries.size(); ++at)
      put(entries[at].value - (at + 1 < entries.size() ? entries[at + 1].value : 0));
  }
  template <typename T>
  void put(const std::vector<T>& items) {
    array(items.size());
    for (const T& item : items) put(item);
  }
  template <typename... T>
  void put(const std::variant<T...>& choice) {
    array(2);
    put(choice.index());
    std::visit([this](const auto& chosen) { this->put(chosen); }, choice);
  }
  template <typename T>
  requires std::is_class_v<T>
  void put(const T& structure) {
    visit_fields(structure, [this](const auto&... fields) {
      array(sizeof...(fields));
      (this->put(fields), ...);
    });
  }

  Bytes bytes_;
  msgpack::packer<Bytes> out_{bytes_};
  KeyTable table_;
};

}  // namespace

std::string pack(const FromAgent& message) { return Packer().pack_message(message); }
std::string pack(const FromAggregator& message) { return Packer().pack_message(message); }

}  // namespace edgetop::wire
