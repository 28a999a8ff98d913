// The bytes that carry plain aggregates between mpils, its workers and its cache.
//
// Numbers are variable-length, and each interned value is spelled out once a message. Both ends come from one build, so
// there is no version. A worker may die in mid-sentence, so the decoder trusts no length, index or depth.
#pragma once

#include <boost/pfr/core.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "analysis/base/name.h"

namespace mpils {

class DecodeError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {
/// Stands for an interned value: none, a new entry that follows, or an earlier entry.
enum Reference : uint8_t { Empty, Fresh, FirstIndex };

template <class T>
concept Nullable = std::is_same_v<T, std::optional<typename T::value_type>> ||
                   std::is_same_v<T, std::shared_ptr<typename T::element_type>>;
template <class T>
concept Sequence = std::is_same_v<T, std::vector<typename T::value_type>>;
template <class T>
concept Map = requires { typename T::mapped_type; };
template <class T>
concept Pair = requires { typename T::second_type; };
}  // namespace detail

/// Handles numbers, enumerations, strings, vectors, maps, pairs, optionals, shared pointers and aggregates of these.
/// Any other type declares `encodeWith(Encoder&, const T&)` and `decodeWith(Decoder&, T&)` beside itself.
class Encoder {
 public:
  void put(const std::string& text);
  void put(Name name);

  template <class T>
  void put(const T& value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      putInteger(static_cast<int64_t>(value));
    } else if constexpr (std::is_floating_point_v<T>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (detail::Sequence<T> || detail::Map<T>) {
      put(value.size());
      for (const typename T::value_type& element : value) put(element);
    } else if constexpr (detail::Pair<T>) {
      put(value.first);
      put(value.second);
    } else if constexpr (detail::Nullable<T>) {
      put(static_cast<bool>(value));
      if (value) put(*value);
    } else if constexpr (requires { encodeWith(*this, value); }) {
      encodeWith(*this, value);
    } else {
      putFields(value);
    }
  }

  template <class T>
  void putFields(const T& value) {
    boost::pfr::for_each_field(value, [this](const auto& field) { this->put(field); });
  }
  /// Spells `entry`, which may be null, only the first time that its address is seen.
  template <class T>
  void putInterned(const T* entry) {
    if (!entry) return put(detail::Empty);
    if (const auto known = interned_.find(entry); known != interned_.end())
      return put(known->second + detail::FirstIndex);
    put(detail::Fresh);
    put(*entry);
    interned_.emplace(entry, interned_.size());
  }

  std::string take() && { return std::move(bytes_); }

 private:
  void putInteger(int64_t value);

  std::string bytes_;
  boost::unordered_flat_map<Name, uint32_t, std::hash<Name>> names_;
  boost::unordered_flat_map<const void*, uint32_t> interned_;
};

/// Fills default-constructed values. Every member throws DecodeError on bytes that no Encoder wrote.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  void get(std::string& text);
  void get(Name& name);

  template <class T>
  void get(T& value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      value = static_cast<T>(getInteger());
    } else if constexpr (std::is_floating_point_v<T>) {
      getBytes(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    } else if constexpr (detail::Sequence<T>) {
      const Level level(*this);
      const size_t size = getSize();
      value.clear();
      value.reserve(size < maxReservation ? size : maxReservation);
      for (size_t i = 0; i < size; ++i) value.push_back(next<typename T::value_type>());
    } else if constexpr (detail::Map<T>) {
      const Level level(*this);
      for (size_t left = getSize(); left > 0; --left) {
        value.insert(next<std::pair<typename T::key_type, typename T::mapped_type>>());
      }
    } else if constexpr (detail::Pair<T>) {
      get(value.first);
      get(value.second);
    } else if constexpr (detail::Nullable<T>) {
      const Level level(*this);
      if (next<bool>()) getPresent(value);
    } else if constexpr (requires { decodeWith(*this, value); }) {
      decodeWith(*this, value);
    } else {
      getFields(value);
    }
  }

  template <class T>
  T next() {
    T value{};
    get(value);
    return value;
  }

  template <class T>
  void getFields(T& value) {
    boost::pfr::for_each_field(value, [this](auto& field) { this->get(field); });
  }
  /// `intern` turns a T into its lasting address. All calls for one message have the same T.
  template <class T, class Intern>
  const T* getInterned(Intern intern) {
    const auto reference = next<size_t>();
    if (reference == detail::Empty) return nullptr;
    if (reference == detail::Fresh) {
      const Level level(*this);
      const T* entry = intern(next<T>());
      interned_.push_back(entry);
      return entry;
    }
    if (reference - detail::FirstIndex >= interned_.size())
      throw DecodeError("the message refers to an entry that it hasn't defined");
    return static_cast<const T*>(interned_[reference - detail::FirstIndex]);
  }

  void expectEnd() const;

 private:
  static constexpr size_t maxReservation = 256;

  class Level {
   public:
    explicit Level(Decoder& decoder);
    Level(const Level&) = delete;
    ~Level() { --decoder_.depth_; }

   private:
    Decoder& decoder_;
  };

  template <class T>
  void getPresent(std::optional<T>& value) {
    value = next<T>();
  }
  template <class T>
  void getPresent(std::shared_ptr<T>& value) {
    value = std::make_shared<T>(next<std::remove_const_t<T>>());
  }
  int64_t getInteger();
  size_t getSize();
  std::string_view getBytes(size_t size);

  std::string_view rest_;
  int depth_ = 0;
  std::vector<Name> names_;
  std::vector<const void*> interned_;
};

template <class T>
std::string encode(const T& value) {
  Encoder encoder;
  encoder.put(value);
  return std::move(encoder).take();
}

template <class T>
T decode(std::string_view bytes) {
  Decoder decoder(bytes);
  T value = decoder.next<T>();
  decoder.expectEnd();
  return value;
}

}  // namespace mpils
