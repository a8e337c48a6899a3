#include "app/age/bech32.hpp"
#include "app/age/file.hpp"
#include "app/age/wrap.hpp"
#include "app/age/x25519.hpp"
#include "app/text/encoding.hpp"
#include "engine/choice.hpp"
#include "tests/age/support.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/seeded.hpp"

namespace ctrugpu::age {
namespace {

std::string encrypted(Bytes plain, const std::vector<Recipient>& recipients, bool armor = false) {
  Input input("plain", plain);
  test::Collected sealed;
  encrypt(input, Audience(recipients).headers(1).front(), armor, sealed);
  REQUIRE(sealed.finished);
  return sealed.text;
}

void decrypt_into(test::Collected& plain, std::string_view sealed) {
  Input input("sealed", bytes_of(sealed));
  EncryptedFile file(input);
  file.unlock(test::sample_keyring());
  file.decrypt(plain);
}

const Recipient& recipient_for(std::string_view scheme) {
  return test::sample_keyring().identities[&suite_of(find_scheme(scheme)) - all_suites().data()].recipient();
}

TEST_CASE("Bech32 gives BIP 173's strings") {
  CHECK(text_of(encode_bech32("A", {})) == "A12UEL5L");
  const std::string_view every_digit = "abcdef1qpzry9x8gf2tvdw0s3jn54khce6mua7lmqqqxw";
  const auto data = decode_bech32("abcdef", every_digit);
  REQUIRE(data);
  CHECK(to_hex(*data) == "00443214c74254b635cf84653a56d7c675be77df");
  CHECK(text_of(encode_bech32("abcdef", *data)) == every_digit);
}

TEST_CASE("Bech32 keeps every length, and refuses any one changed or missing character") {
  for (size_t size = 0; size <= 11; size++) {
    const WipedBytes data = joined({test::seeded_bytes(size, size)});
    CHECK(decode_bech32("AGE-", text_of(encode_bech32("age-", data))) == data);
  }
  const std::string good(text_of(encode_bech32("AGE-", test::seeded_bytes(7, 1))));
  size_t accepted = 0;
  for (size_t at = 0; at < good.size(); at++) {
    accepted += decode_bech32("AGE-", good.substr(0, at)) ? 1 : 0;
    std::string changed = good;
    for (int c = 0; c < 256; c++) {
      changed[at] = static_cast<char>(c);
      accepted += changed != good && decode_bech32("AGE-", changed) ? 1 : 0;
    }
  }
  CHECK(accepted == 0);
}

TEST_CASE("armour keeps every length, however it is cut into writes and reads") {
  for (const size_t size : {0, 1, 2, 47, 48, 49, 96, 12287, 12288, 12289}) {
    for (const size_t piece : {1, 47, 100000}) {
      CAPTURE(size, piece);
      const std::vector<u8> data = test::seeded_bytes(size, piece);
      test::Collected text;
      ArmorWriter writer(text);
      for (size_t at = 0; at < size; at += piece)
        writer.write(Bytes(data).subspan(at, std::min(piece, size - at)));
      writer.finish();
      Input input("armour", bytes_of(text.text));
      ArmorReader reader(input);
      CHECK(test::read_all(reader, piece) == text_of(data));
    }
  }
}

TEST_CASE("no bit of a file can change, and no byte go, unnoticed") {
  const std::string good = encrypted(bytes_of("secret"), {recipient_for("ntru-hps-2048-509")});
  for (size_t at = 0; at < good.size(); at += at < 70 || at + 140 > good.size() ? 1 : 13) {
    CAPTURE(at);
    std::string changed = good;
    changed[at] = static_cast<char>(changed[at] ^ 1 << at % 8);
    for (const std::string& damaged : {changed, good.substr(0, at)}) {
      test::Collected plain;
      const ErrorKind kind = test::error_of([&] { decrypt_into(plain, damaged); }).kind();
      CHECK((kind == ErrorKind::kBadInput || kind == ErrorKind::kWrongKey));
      CHECK(plain.text.empty());
    }
  }
}

TEST_CASE("a payload that is cut or extended where a block ends gives its whole chunks and an error") {
  constexpr size_t kChunk = 65536;
  constexpr size_t kSealedChunk = kChunk + Aead::kTagBytes;
  const std::vector<u8> data = test::seeded_bytes(32 * kChunk, 1);
  const std::string good = encrypted(data, {recipient_for("ctru-768")});
  const auto refused_after = [&](const std::string& damaged, size_t chunks, std::string_view problem) {
    test::Collected plain;
    return test::mentions(test::error_of([&] { decrypt_into(plain, damaged); }), problem) &&
           !plain.finished && plain.text == text_of(data).substr(0, chunks * kChunk);
  };
  CHECK(refused_after(good.substr(0, good.size() - 16 * kSealedChunk), 16, "expected chunk 17"));
  CHECK(refused_after(good + "x", 32, "found more"));
  std::string repeated = good;
  repeated.replace(good.size() - 2 * kSealedChunk, kSealedChunk, good, good.size() - 3 * kSealedChunk,
                   kSealedChunk);
  CHECK(refused_after(repeated, 30, "chunk 31 is not authentic"));
}

TEST_CASE("a payload that is written or read as a layer keeps every length, and misses no damage") {
  const FileKey key;
  for (const size_t size : {0, 1, 65535, 65536, 65537, 131072}) {
    for (const size_t piece : {1000, 65536, 200000}) {
      CAPTURE(size, piece);
      const std::vector<u8> data = test::seeded_bytes(size, piece);
      test::Collected sealed;
      const std::unique_ptr<Sink> writer = payload_writer(key, sealed);
      for (size_t at = 0; at < size; at += piece)
        writer->write(Bytes(data).subspan(at, std::min(piece, size - at)));
      writer->finish();
      const auto read = [&](const std::string& text) {
        Input input("sealed", bytes_of(text));
        return test::read_all(*payload_reader(key, input), piece);
      };
      CHECK(sealed.finished);
      CHECK(read(sealed.text) == text_of(data));
      const size_t last_chunk = (size == 0 ? 0 : (size - 1) % 65536 + 1) + Aead::kTagBytes;
      for (const std::string& damaged :
           {sealed.text + "x", sealed.text.substr(0, sealed.text.size() - last_chunk)})
        CHECK(test::error_of([&] { read(damaged); }).kind() == ErrorKind::kBadInput);
    }
  }
}

TEST_CASE("a share of low order fails its own file, and no other in the batch") {
  for (const std::string_view scheme : {"x-wing", "ctru-768"}) {
    CAPTURE(scheme);
    std::vector<FileKey> keys(3);
    for (size_t i = 0; i < keys.size(); i++) keys[i].fill(static_cast<u8>(i + 1));
    std::vector<Search> searches;
    for (const std::vector<Stanza>& stanzas : wrap(keys, {&recipient_for(scheme), 1}))
      searches.emplace_back(stanzas);
    std::ranges::fill(std::span(searches[1].wrapped.front().encapsulation).last(kKeyBytes), 0);
    unwrap(searches, test::sample_keyring().identities);
    CHECK((searches[0].key == keys[0] && !searches[1].key && searches[2].key == keys[2]));
    CHECK(searches[1].problem.find("low order") != std::string::npos);
  }
}

TEST_CASE("X25519 equals portable's for more points than share an inversion") {
  const std::vector<u8> scalars = test::seeded_bytes(131 * kKeyBytes, 1);
  const std::vector<u8> points = test::seeded_bytes(scalars.size(), 2);
  const Bytes one = key_at(scalars, 0);
  CHECK(x25519(scalars, points, "cpu") == x25519(scalars, points, "portable"));
  CHECK(x25519(scalars, kBasePoint, "cpu") == x25519(scalars, kBasePoint, "portable"));
  CHECK(x25519(one, points, "cpu") == x25519(one, points, "portable"));
}

TEST_CASE("a header is neither written nor read past age's limits") {
  const auto refusal = [](size_t count, std::string_view scheme) {
    return test::error_of([&] { encrypted({}, std::vector(count, recipient_for(scheme))); });
  };
  CHECK(test::mentions(refusal(kMaxStanzas + 1, "ctru-768"), "1 to 1024 recipients"));
  CHECK(test::mentions(refusal(kMaxStanzas, "ctru-prime-1277"), "use fewer recipients"));

  const auto read = [](const Header& header) {
    const WipedBytes text = header.text();
    Input input("header", text);
    return Header::read(input).stanzas.size();
  };
  Header header = {std::vector(kMaxStanzas, Stanza("other")), {}};
  CHECK(read(header) == kMaxStanzas);
  header.stanzas.emplace_back("other");
  CHECK(test::mentions(test::error_of([&] { read(header); }), "at most 1024 stanzas"));
  header.stanzas = {Stanza(std::string(kMaxHeaderBytes, 'x'))};
  CHECK(test::mentions(test::error_of([&] { read(header); }), "at most 2097152 bytes"));
}

}  // namespace
}  // namespace ctrugpu::age
