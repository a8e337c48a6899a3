#pragma once

#include <string>

#include "app/text/json.hpp"

namespace ctrugpu::bench {

// RFC 4180, with a column for each key of `model` and a line for each object of `rows`.
std::string csv_of(const Json& model, const Json& rows);

}  // namespace ctrugpu::bench
