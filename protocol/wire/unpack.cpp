#include <fmt/core.h>

#include <limits>
#include <msgpack/null_visitor.hpp>
#include <msgpack/object.hpp>
#include <msgpack/unpack.hpp>
#include <span>

#include "protocol/text/error.h"
#include "protocol/wire/fields.h"
#include "protocol/wire/pack.h"

namespace edgetop::wire {
namespace {

using Object = msgpack::object;

[[noreturn]] void malformed(std::string_view problem) {
  throw Error(fmt::format("bad message: {}", problem));
}

// msgpack's own limits hold for each array alone, and it allocates what an array claims to need.
// This pass allocates nothing, and limits the sum.
struct ShapeCheck : msgpack::null_visitor {
  bool start_array(std::uint32_t size) {
    values += size;
    if (values > kMaxValues) malformed(fmt::format("it has more than {} values", kMaxValues));
    if (++depth > kMaxNesting) malformed(fmt::format("it is nested more than {} deep", kMaxNesting));
    return true;
  }
  bool end_array() {
    --depth;
    return true;
  }
  static bool start_map(std::uint32_t /*size*/) { malformed("it holds a map"); }
  static bool visit_ext(const char* /*data*/, std::uint32_t /*size*/) {
    malformed("it holds an extension type");
  }

  std::size_t values = 0;
  std::size_t depth = 0;
};

class Unpacker {
 public:
  template <typename Message>
  void unpack_message(std::string_view bytes, Message& message) {
    ShapeCheck check;
    std::size_t end = 0;
    if (!msgpack::parse(bytes.data(), bytes.size(), end, check) || end != bytes.size())
      malformed("it is not one whole msgpack value");
    const auto without_copies = [](msgpack::type::object_type, std::size_t, void*) { return true; };
    const msgpack::object_handle root = msgpack::unpack(bytes.data(), bytes.size(), without_copies);
    const auto parts = items_of(root.get(), 2);
    keys_ = items_of(parts[1]);
    get(parts[0], message);
  }

 private:
  static std::span<const Object> items_of(const Object& object, std::size_t least = 0) {
    if (object.type != msgpack::type::ARRAY || object.via.array.size < least)
      malformed("a list is missing or short");
    return {object.via.array.ptr, object.via.array.size};
  }
  static std::uint64_t number_of(const Object& object, std::uint64_t most = UINT64_MAX) {
    if (object.type != msgpack::type::POSITIVE_INTEGER || object.via.u64 > most)
      malformed("a number is missing or out of range");
    return object.via.u64;
  }
  void charge(std::size_t bytes) {
    decoded_bytes_ += bytes;
    if (decoded_bytes_ > kMaxDecodedBytes)
      malformed(fmt::format("it decodes to more than {} bytes", kMaxDecodedBytes));
  }
  template <typename T>
  std::span<const Object> size_like(const Object& object, std::vector<T>& list) {
    const auto items = items_of(object);
    charge(items.size() * sizeof(T));
    list.resize(items.size());
    return items;
  }

  static void get(const Object& object, bool& flag) {
    if (object.type != msgpack::type::BOOLEAN) malformed("a flag is missing");
    flag = object.via.boolean;
  }
  template <std::unsigned_integral T>
  static void get(const Object& object, T& number) {
    number = static_cast<T>(number_of(object, std::numeric_limits<T>::max()));
  }
  static void get(const Object& object, Level& level) {
    level = static_cast<Level>(number_of(object, static_cast<std::uint64_t>(Level::global)));
  }
  static void get(const Object& object, Value& value) {
    value = static_cast<Value>(number_of(object, static_cast<std::uint64_t>(Value::bytes)));
  }
  static void get(const Object& object, Time& time) {
    time = Time(Duration(object.type == msgpack::type::NEGATIVE_INTEGER
                             ? object.via.i64
                             : static_cast<std::int64_t>(number_of(object, INT64_MAX))));
  }
  void get(const Object& object, std::string& text) {
    if (object.type != msgpack::type::STR) malformed("a text is missing");
    charge(object.via.str.size);
    text = std::string_view(object.via.str.ptr, object.via.str.size);
  }
  void get(const Object& object, Keyed<std::string> key) {
    std::size_t place = number_of(object, keys_used_);
    if (place == 0) place = ++keys_used_;
    if (place > keys_.size()) malformed("its key table is short");
    get(keys_[place - 1], key.text);
  }
  void get(const Object& object, std::vector<std::string>& keys) {
    const auto items = size_like(object, keys);
    for (std::size_t at = 0; at < items.size(); ++at) get(items[at], Keyed{keys[at]});
  }
  void get(const Object& object, std::vector<Entry>& entries) {
    const auto columns = items_of(object, 2);
    const auto keys = size_like(columns[0], entries);
    const auto steps = items_of(columns[1], keys.size());
    for (std::size_t at = 0; at < keys.size(); ++at) get(keys[at], Keyed{entries[at].key});
    Count value = 0;
    for (std::size_t at = keys.size(); at-- > 0;) entries[at].value = value += number_of(steps[at]);
  }
  template <typename T>
  void get(const Object& object, std::vector<T>& list) {
    const auto items = size_like(object, list);
    for (std::size_t at = 0; at < items.size(); ++at) get(items[at], list[at]);
  }
  template <typename... T>
  void get(const Object& object, std::variant<T...>& choice) {
    const auto parts = items_of(object, 2);
    const std::uint64_t type = number_of(parts[0]);
    if (type >= sizeof...(T)) malformed(fmt::format("type {} is unknown to this release", type));
    std::size_t index = 0;
    ((index++ == type ? get(parts[1], choice.template emplace<T>()) : void()), ...);
  }
  // Fields that an older peer lacks keep their defaults, and those that a newer one adds are skipped.
  template <typename T>
  requires std::is_class_v<T>
  void get(const Object& object, T& structure) {
    const auto items = items_of(object);
    visit_fields(structure, [&](auto&&... fields) {
      [[maybe_unused]] std::size_t at = 0;
      ((at < items.size() ? this->get(items[at++], fields) : void()), ...);
    });
  }

  std::span<const Object> keys_;
  std::size_t keys_used_ = 0;
  std::size_t decoded_bytes_ = 0;
};

}  // namespace

void unpack(std::string_view bytes, FromAgent& message) { Unpacker().unpack_message(bytes, message); }
void unpack(std::string_view bytes, FromAggregator& message) { Unpacker().unpack_message(bytes, message); }

}  // namespace edgetop::wire
