// Small helpers for the files that build or take apart JSON.
#pragma once

#include <nlohmann/json.hpp>

#include "app/text/json.hpp"
#include "app/text/phrases.hpp"
#include "base/error.hpp"

namespace ctrugpu {

template <class Items, class Convert>
Json list_of(const Items& items, Convert convert) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

[[noreturn]] inline void refuse_field(std::string_view key, std::string_view expected) {
  throw Error(ErrorKind::kBadInput, std::string(key) + ": expected " + std::string(expected));
}

// Within these limits, no ratio or logarithm of two figures overflows.
inline double positive(const Json& value, std::string_view key) {
  constexpr double kLimit = 1e18;
  if (!value.is_number() || value.get<double>() < 1 / kLimit || value.get<double>() > kLimit) {
    refuse_field(key, "a positive number");
  }
  return value.get<double>();
}

}  // namespace ctrugpu
