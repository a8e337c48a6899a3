// Lets one function list an object's fields, both for writing them as JSON and for reading them back.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>
#include <utility>

#include "app/bench/measure/point.hpp"
#include "app/bench/measure/preset.hpp"
#include "app/text/json_fields.hpp"

namespace ctrugpu::bench {

// Marks a field that is also a column of the CSV.
inline constexpr bool kColumn = true;

class Fields {
 public:
  // Gives the JSON of the fields that `describe` lists. A CSV row has only the columns, with null for no
  // value.
  static Json write(const std::function<void(Fields&)>& describe, bool csv_row = false) {
    Fields fields;
    fields.csv_row_ = csv_row;
    describe(fields);
    return std::move(fields.output_);
  }

  // Sets the fields that `describe` lists. Throws a bad-input Error that names the field.
  static void read(const Json& json, const std::function<void(Fields&)>& describe) {
    if (!json.is_object()) throw Error(ErrorKind::kBadInput, "expected an object");
    Fields fields;
    fields.input_ = &json;
    describe(fields);
  }

  [[nodiscard]] bool reading() const { return input_ != nullptr; }
  [[nodiscard]] bool writing_csv() const { return csv_row_; }
  // Whether the input has this field.
  bool has(const char* key) { return input_->contains(*listed_.insert(key).first); }

  // A field that is always there.
  template <class T>
  void required(const char* key, T& value, bool column = false) {
    if (!reading()) return store(key, encode(value), column);
    if (!has(key)) refuse_field(key, "this field, but it is missing");
    decode(key, input_->at(key), value);
  }

  // A field that is left out while it is empty, zero or false.
  template <class T>
  void optional(const char* key, T& value, bool column = false) {
    if (!reading()) return store(key, value == T{} ? Json() : encode(value), column);
    if (has(key)) decode(key, input_->at(key), value);
  }

  // A field that is always written, but that an input may leave out.
  template <class T>
  void defaulted(const char* key, T& value) {
    if (!reading() || has(key)) required(key, value);
  }

  // A field that is written and never read. `value` may be a function, which is called only for writing.
  template <class T>
  void output(const char* key, const T& value, bool column = false) {
    if (reading()) return;
    if constexpr (std::is_invocable_v<T>) {
      store(key, encode(value()), column);
    } else {
      store(key, encode(value), column);
    }
  }

  // An object, which is written if it is `present`, and read if the input has it.
  void object(const char* key, const std::function<void(Fields&)>& describe, bool present = true) {
    if (!reading() && present) store(key, write(describe), false);
    if (reading() && has(key)) with_error_prefix(key, [&] { read(input_->at(key), describe); });
  }

  // A list of objects. `describe` takes the Fields of one item, and the item.
  template <class T, class Describe>
  void list(const char* key, std::vector<T>& items, size_t max_items, Describe describe) {
    Json written = Json::array();
    if (reading()) {
      if (!has(key) || !input_->at(key).is_array()) refuse_field(key, "a list");
      if (input_->at(key).size() > max_items) refuse_field(key, "at most " + with_commas(max_items));
      items.resize(input_->at(key).size());
    }
    for (size_t i = 0; i < items.size(); i++) {
      const auto item = [&](Fields& fields) { describe(fields, items[i]); };
      if (!reading()) {
        written.push_back(write(item));
        continue;
      }
      const std::string_view singular(key, std::string_view(key).size() - 1);
      with_error_prefix(fmt::format("{} {}", singular, i + 1), [&] { read(input_->at(key)[i], item); });
    }
    output(key, written);
  }

  // Refuses the input unless `holds`.
  void expect(bool holds, std::string_view key, std::string_view expected) const {
    if (reading() && !holds) refuse_field(key, expected);
  }

  // Refuses a field that has not been listed. In a file that people write, it is usually a misspelling.
  void expect_no_others() const {
    if (!reading()) return;
    for (const auto& field : input_->items()) {
      if (listed_.contains(field.key())) continue;
      refuse_field(printable(field.key()), fmt::format("one of {}", fmt::join(listed_, ", ")));
    }
  }

 private:
  void store(const char* key, Json value, bool column) {
    if (csv_row_ ? column : !value.is_null()) output_[key] = std::move(value);
  }

  template <class T>
  static Json encode(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      return name_of(value);
    } else if constexpr (std::is_floating_point_v<T>) {
      return rounded(value);
    } else {
      return value;
    }
  }
  template <class T>
  static Json encode(const std::optional<T>& value) {
    return value ? encode(*value) : Json();
  }

  template <class T>
  static void decode(const char* key, const Json& json, T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      if (!json.is_boolean()) refuse_field(key, "true or false");
      value = json.get<bool>();
    } else if constexpr (std::is_integral_v<T>) {
      if (!json.is_number_unsigned() || !std::in_range<T>(json.get<u64>()))
        refuse_field(key, "a whole number");
      value = json.get<T>();
    } else if constexpr (std::is_floating_point_v<T>) {
      value = json == 0 ? 0 : positive(json, key);
    } else {
      if (!json.is_string()) refuse_field(key, "text");
      with_error_prefix(key, [&] { parse(json.get<std::string>(), value); });
    }
  }
  // A reading of zero counts as none, so that nothing divides by it.
  template <class T>
  static void decode(const char* key, const Json& json, std::optional<T>& value) {
    decode(key, json, value.emplace());
    if (json == 0) value.reset();
  }
  template <class T>
  static void decode(const char* key, const Json& json, std::vector<T>& values) {
    if (!json.is_array()) refuse_field(key, "a list");
    for (const Json& item : json) decode(key, item, values.emplace_back());
  }

  static void parse(const std::string& text, std::string& value) { value = text; }
  static void parse(const std::string& text, Mode& value) { value = mode_named(text); }
  static void parse(const std::string& text, Keys& value) { value = keys_named(text); }
  static void parse(const std::string& text, Backend& value) {
    if (!backend_named(text)) throw Error(ErrorKind::kBadInput, "expected the name of a back end");
    value = *backend_named(text);
  }

  const Json* input_ = nullptr;
  std::set<std::string> listed_;
  Json output_ = Json::object();
  bool csv_row_ = false;
};

}  // namespace ctrugpu::bench
