// The inputs of seal and open: messages, and sealed messages, which are the KEM's ciphertext and then the
// AEAD's.
#pragma once

#include "app/hpke/hpke.hpp"
#include "app/records/record_rows.hpp"

namespace ctrugpu::seal {

inline constexpr size_t kMaxMessageBytes = size_t{1} << 20;
inline constexpr hpke::Aead kDefaultAead = hpke::Aead::kAes256Gcm;

// HPKE's identifier of the KEM. Throws a usage Error for a scheme that must not be used there.
u16 kem_id_of(const SchemeEntry& scheme);

// The whole of a file.
Buffer read_message(Input& input);

// Reads a table or a folder. The input and the options must outlive the reader, here and below.
std::unique_ptr<tables::RowReader> open_messages(Input& input, const tables::TableOptions& options);

struct SealedRows {
  std::unique_ptr<tables::RowReader> reader;
  const SchemeEntry* scheme = nullptr;
  hpke::Aead aead = kDefaultAead;
  bool is_one_file = false;  // of bare bytes, whose id is its name
};

// Reads a table, a folder or one bare file. Only a table can name its scheme and its AEAD. If it names no
// AEAD, that must be given.
SealedRows open_sealed(Input& input, const files::Expected& expected, std::optional<hpke::Aead> aead);

// What inspect says of a table of sealed messages, messages or shared secrets.
struct TableSummary {
  tables::Field field;
  std::optional<std::string> scheme, aead;
  u64 count = 0;
};
// Checks every row. None if the input is anything else, and then it is left unread.
std::optional<TableSummary> summarise_table(Input& input, const files::Expected& expected);

}  // namespace ctrugpu::seal
