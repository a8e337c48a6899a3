#include "app/age/protected.hpp"

#include "app/age/file.hpp"
#include "app/age/scrypt.hpp"
#include "app/text/encoding.hpp"

namespace ctrugpu::age {
namespace {

class Contents final : public Source {
 public:
  Contents(std::unique_ptr<Input> input, Passphrase& passphrase) : input_(std::move(input)), file_(*input_) {
    file_.unlock({.passphrase = &passphrase});
    plain_ = file_.plaintext();
  }

  size_t read(MutableBytes out) override { return plain_->read(out); }
  [[nodiscard]] const std::string& name() const override { return input_->name(); }

 private:
  std::unique_ptr<Input> input_;
  EncryptedFile file_;
  std::unique_ptr<Source> plain_;
};

}  // namespace

bool is_protected(Input& input) {
  end_paste_after_encrypted_block(input);
  if (kind_of(input) != Kind::kEncrypted) return false;
  Input start(input.name(), input.peek(Input::kMaxLookAhead));
  const std::unique_ptr<Source> armor = armor_of(start);
  const WipedBytes expected =
      joined({bytes_of(kVersionLine), bytes_of("\n-> "), bytes_of(kScryptLabel), bytes_of(" ")});
  WipedBytes found(expected.size());
  return (armor ? *armor : start).read(found) == found.size() && found == expected;
}

std::unique_ptr<Input> unprotected(std::unique_ptr<Input> input, Passphrase& passphrase) {
  if (!is_protected(*input)) return input;
  return std::make_unique<Input>(std::make_unique<Contents>(std::move(input), passphrase));
}

std::unique_ptr<Sink> protect(Sink& sink, Passphrase& passphrase, bool armor) {
  return std::make_unique<Encryptor>(Audience(passphrase).headers(1).front(), armor, sink);
}

}  // namespace ctrugpu::age
