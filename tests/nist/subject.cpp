#include "tests/nist/subject.hpp"

#include "engine/choice.hpp"
#include "portable/sponge.hpp"
#include "tests/support/tested_backend.hpp"

namespace ctrugpu::test {

Subject::Subject(const Scheme& scheme, Backend backend)
    : engine_(find_scheme(scheme.name), backend, {.threads = 1}) {}

Subject::Keys Subject::keygen(Bytes seeds) {
  const Scheme& scheme = engine_.scheme();
  const size_t count = seeds.size() / scheme.key_seed_bytes;
  Keys keys = {Data(count * scheme.public_key_bytes), Data(count * scheme.secret_key_bytes)};
  engine_.run(keygen_batch(scheme, Seeds::given(seeds), keys.public_keys, keys.secret_keys));
  return keys;
}

Subject::Sent Subject::encaps(Bytes public_keys, Bytes seeds) {
  const Scheme& scheme = engine_.scheme();
  const size_t count = seeds.size() / scheme.encaps_seed_bytes;
  Sent sent = {Data(count * scheme.ciphertext_bytes), Data(count * scheme.shared_secret_bytes)};
  engine_.run(encaps_batch(scheme, public_keys, Seeds::given(seeds), sent.ciphertexts, sent.secrets));
  return sent;
}

Data Subject::decaps(Bytes secret_keys, Bytes ciphertexts) {
  const Scheme& scheme = engine_.scheme();
  Data secrets(ciphertexts.size() / scheme.ciphertext_bytes * scheme.shared_secret_bytes);
  engine_.run(decaps_batch(scheme, secret_keys, ciphertexts, secrets));
  return secrets;
}

void on_tested_backend(const Scheme& scheme, const std::function<void(Subject&)>& check) {
  if (const auto reason = why_unavailable(tested_backend())) return skip(*reason);
  if (!find_scheme(scheme.name).has(tested_backend())) return;
  INFO(scheme.name << " on " << name_of(tested_backend()));
  Subject subject(scheme, tested_backend());
  check(subject);
}

size_t refused_key(const std::function<void()>& action) {
  try {
    action();
  } catch (const InvalidKey& error) {
    return error.index();
  }
  return kAllKeysValid;
}

Data digest_of(SpongeKind kind, std::initializer_list<Bytes> parts, size_t size) {
  Data digest(size);
  portable::hash(kind, parts, digest);
  return digest;
}

void append(Data& data, Bytes more) {
  data.insert(data.end(), more.begin(), more.end());
}

int field_of(Bytes bytes, int bits, int index) {
  int value = 0;
  for (int bit = 0, at = bits * index; bit < bits; bit++, at++) value |= (bytes[at / 8] >> at % 8 & 1) << bit;
  return value;
}

void set_field(MutableBytes bytes, int bits, int index, int value) {
  const int change = value ^ field_of(bytes, bits, index);
  for (int bit = 0, at = bits * index; bit < bits; bit++, at++) {
    bytes[at / 8] ^= static_cast<u8>((change >> bit & 1) << at % 8);
  }
}

}  // namespace ctrugpu::test
