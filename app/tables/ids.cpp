#include "app/tables/ids.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "app/tables/csv.hpp"
#include "base/error.hpp"

namespace ctrugpu::tables {
namespace {

bool is_formula_after_apostrophes(std::string_view id) {
  const size_t start = id.find_first_not_of('\'');
  return start != std::string_view::npos &&
         std::string_view("=+-@").find(id[start]) != std::string_view::npos;
}

u32 hash_of(std::string_view id) {
  return static_cast<u32>(std::hash<std::string_view>()(id));
}

}  // namespace

std::string id_in(std::string_view cell) {
  std::string_view text = unquoted(cell);
  const bool is_quoted = text.size() != cell.size();
  if (text.starts_with('\'') && is_formula_after_apostrophes(text)) text.remove_prefix(1);
  if (!is_quoted) return std::string(text);
  std::string id;
  for (size_t i = 0; i < text.size(); i += text.substr(i).starts_with("\"\"") ? 2 : 1) id += text[i];
  return id;
}

std::string cell_for(std::string_view id) {
  std::string cell = is_formula_after_apostrophes(id) ? "'" : "";
  if (std::ranges::none_of(id, [](char c) { return c == ',' || c == ';' || c == '"'; }))
    return cell.append(id);
  for (const char c : id) cell.append(c == '"' ? 2 : 1, c);
  return '"' + cell + '"';
}

std::string problem_with_id(std::string_view id) {
  if (id.empty()) return "expected an id, found none";
  if (id.size() > kMaxIdBytes)
    return fmt::format("expected an id of at most {} bytes, found {}", kMaxIdBytes, id.size());
  if (std::ranges::any_of(id, [](u8 byte) { return byte < ' ' || byte == '\x7f'; }))
    return "expected an id on one line, found a control character in it";
  return {};
}

size_t IdIndex::slot_of(std::string_view id, u32 hash) const {
  for (size_t at = hash;; at++) {
    at &= slots_.size() - 1;
    const Slot& slot = slots_[at];
    if (slot.rows == 0) return at;
    if (slot.hash != hash) continue;
    const u64 start = slot.rows == 1 ? 0 : ends_[slot.rows - 2];
    if (std::string_view(text_).substr(start, ends_[slot.rows - 1] - start) == id) return at;
  }
}

void IdIndex::grow() {
  for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
    if (slot.rows == 0) continue;
    size_t at = slot.hash & (slots_.size() - 1);
    while (slots_[at].rows != 0) at = (at + 1) & (slots_.size() - 1);
    slots_[at] = slot;
  }
}

std::optional<u64> IdIndex::add(std::string_view id) {
  if (ends_.size() == kMaxRows)
    throw Error(ErrorKind::kBadInput, fmt::format("expected at most {} rows with ids, found more", kMaxRows));
  if (2 * ends_.size() >= slots_.size()) grow();
  const u32 hash = hash_of(id);
  Slot& slot = slots_[slot_of(id, hash)];
  ends_.push_back(text_.append(id).size());
  if (slot.rows != 0) return slot.rows - 1;
  slot = {hash, static_cast<u32>(ends_.size())};
  return std::nullopt;
}

std::optional<u64> IdIndex::find(std::string_view id) const {
  const Slot& slot = slots_[slot_of(id, hash_of(id))];
  return slot.rows == 0 ? std::nullopt : std::optional<u64>(slot.rows - 1);
}

}  // namespace ctrugpu::tables
