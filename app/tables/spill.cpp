#include "app/tables/spill.hpp"

#include <cstring>

#include "base/random.hpp"

namespace ctrugpu::tables {
namespace {

age::Aead::Nonce nonce_for(u64 number) {
  age::Aead::Nonce nonce = {};
  std::memcpy(nonce.data(), &number, sizeof number);
  return nonce;
}

}  // namespace

Spill::Spill(size_t record_bytes)
    : record_bytes_(record_bytes), encrypted_(record_bytes + age::Aead::kTagBytes) {}

u64 Spill::store(Bytes record) {
  const u64 number = count_++;
  if (number / records_per_page() < kMaxPages) {
    if (number % records_per_page() == 0) pages_.emplace_back(kPageBytes);
    std::memcpy(pages_.back().data() + number % records_per_page() * record_bytes_, record.data(),
                record_bytes_);
    return number;
  }
  if (!file_ || !cipher_) {
    age::Key key;
    fill_random(key);
    cipher_.emplace(key);
    file_.emplace();
  }
  cipher_->seal(nonce_for(number), record, encrypted_.data());
  file_->append(encrypted_);
  return number;
}

void Spill::fetch(u64 number, MutableBytes record) {
  const u64 page = number / records_per_page();
  if (page < kMaxPages || !file_ || !cipher_) {
    std::memcpy(record.data(), pages_[page].data() + number % records_per_page() * record_bytes_,
                record_bytes_);
    return;
  }
  file_->read_at((number - kMaxPages * records_per_page()) * encrypted_.size(), encrypted_);
  if (!cipher_->open(nonce_for(number), encrypted_, record.data()))
    throw Error(ErrorKind::kInputOutput, "a scratch file was damaged while the command ran");
}

}  // namespace ctrugpu::tables
