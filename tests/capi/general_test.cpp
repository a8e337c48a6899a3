// ctrugpu_run on the back end under test, in every kind of memory that it reaches.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/capi/client.hpp"
#include "tests/support/hybrids.hpp"

namespace ctrugpu::test {

TEST_CASE("the lists name every scheme and back end, and a handle gives the sizes of its seeds") {
  for (size_t i = 0; i < all_schemes().size(); i++) CHECK(ctrugpu_scheme_name(i) == all_schemes()[i].name);
  for (size_t i = 0; i < kBackends.size(); i++) CHECK(ctrugpu_backend_name(i) == name_of(kBackends[i]));
  for (const SchemeEntry& scheme : all_schemes()) {
    const Client client(scheme.name, "portable", 1);
    CHECK(ctrugpu_key_seed_size(client.kem) == scheme.key_seed_bytes);
    CHECK(ctrugpu_encaps_seed_size(client.kem) == scheme.encaps_seed_bytes);
  }
  CHECK(ctrugpu_scheme_name(all_schemes().size()) == nullptr);
  CHECK(ctrugpu_backend_name(kBackends.size()) == nullptr);
  CHECK(std::ranges::count(std::string_view(ctrugpu_version()), '.') == 2);
}

TEST_CASE("what the header does not allow is refused by name") {
  Client client("cntr-768", "cpu", 2);
  const Client other("cntr-768", "cpu", 2);
  const auto refused = [&](ctrugpu_operation operation, std::string_view reason, auto change) {
    ctrugpu_call call = client.call(operation);
    change(call);
    CHECK(ctrugpu_run(client.kem, &call) == CTRUGPU_USAGE);
    CHECK(last_error().find(reason) != std::string::npos);
  };
  refused(CTRUGPU_KEYGEN, "call.size", [](ctrugpu_call& call) { call.size--; });
  refused(CTRUGPU_KEYGEN, "operation 9", [](ctrugpu_call& call) { call.operation = 9; });
  refused(CTRUGPU_KEYGEN, "flags 0x100", [](ctrugpu_call& call) { call.flags = 256; });
  refused(CTRUGPU_KEYGEN, "expected 9223372036854775810",
          [](ctrugpu_call& call) { call.count += size_t{1} << 63; });
  refused(CTRUGPU_KEYGEN, "seeds was given", [&](ctrugpu_call& call) { call.seeds = client.key_seeds; });
  refused(CTRUGPU_KEYGEN, "seeds is a null", [](ctrugpu_call& call) { call.flags = CTRUGPU_FROM_SEEDS; });
  refused(CTRUGPU_KEYGEN, "statuses is a null", [](ctrugpu_call& call) { call.statuses.size = 2; });
  refused(CTRUGPU_KEYGEN, "secret_keys was given", [&](ctrugpu_call& call) { call.key_set = client.set; });
  refused(CTRUGPU_KEYGEN, "another handle", [&](ctrugpu_call& call) { call.key_set = other.set; });
  refused(CTRUGPU_KEYGEN, "a stream needs", [](ctrugpu_call& call) { call.stream = &call; });
  refused(CTRUGPU_KEYGEN, "is on the host", [](ctrugpu_call& call) { call.flags = CTRUGPU_ON_STREAM; });
  refused(CTRUGPU_DECAPS, "needs statuses", [](ctrugpu_call& call) { call.flags = CTRUGPU_ON_STREAM; });
  refused(CTRUGPU_ENCAPS, "seeds was given", [&](ctrugpu_call& call) { call.seeds = client.encaps_seeds; });
  refused(CTRUGPU_ENCAPS, "overlaps", [](ctrugpu_call& call) { call.statuses = {call.ciphertexts.data, 2}; });

  struct {
    ctrugpu_call known;
    size_t later;
  } grown = {client.call(CTRUGPU_KEYGEN), 0};
  grown.known.size = sizeof grown;
  CHECK(ctrugpu_run(client.kem, &grown.known) == CTRUGPU_OK);
  grown.later = 1;
  CHECK(ctrugpu_run(client.kem, &grown.known) == CTRUGPU_USAGE);

  const int twice[] = {0, 0};
  const ctrugpu_options options = {sizeof options, twice, 2, 0, 0, 0};
  ctrugpu_kem* kem = nullptr;
  CHECK(ctrugpu_open_with("cntr-768", "cpu", &options, &kem) == CTRUGPU_USAGE);
  void* block = nullptr;
  CHECK(ctrugpu_alloc(client.kem, CTRUGPU_DEVICE_MEMORY, 1, &block) == CTRUGPU_USAGE);
  CHECK(ctrugpu_alloc(client.kem, CTRUGPU_HOST_MEMORY, ~size_t{0}, &block) == CTRUGPU_UNAVAILABLE);
}

TEST_CASE("seeds give portable's bytes, and stand for secret keys", "[backend]") {
  for_each_client(5, [](Client& client) {
    Client oracle(client.scheme.name, "portable", client.count);
    for (Client* each : {&client, &oracle}) each->exchange();
    CHECK(client.read(client.public_keys) == oracle.read(oracle.public_keys));
    CHECK(client.read(client.secret_keys) == oracle.read(oracle.secret_keys));
    CHECK(client.read(client.ciphertexts) == oracle.read(oracle.ciphertexts));

    for (const size_t keys : {client.count, size_t{1}}) {
      for (Client* each : {&client, &oracle}) {
        ctrugpu_call call = each->call(CTRUGPU_DECAPS);
        call.secret_keys.size = keys * client.scheme.secret_key_bytes;
        if (each == &client) {
          call.flags = CTRUGPU_FROM_SEEDS;
          call.secret_keys = {};
          call.seeds = {client.key_seeds.data, keys * client.scheme.key_seed_bytes};
        }
        REQUIRE(each->run(call) == CTRUGPU_OK);
      }
      CHECK(client.read(client.received) == oracle.read(oracle.received));
      CHECK((client.read(client.received) == client.read(client.sent)) == (keys != 1));
    }
  });
}

TEST_CASE("with statuses, bad keys fail only their own records", "[backend]") {
  for_each_client(19, [](Client& client) {
    client.exchange();
    Data ciphertexts = client.read(client.ciphertexts);
    Data secrets = client.read(client.sent);
    Data statuses(client.count);
    for (const size_t bad : {0, 5, 6, 17}) {
      client.overwrite(client.public_keys, bad, 0, client.scheme.public_key_bytes);
      client.overwrite(client.secret_keys, bad, 0, client.scheme.secret_key_bytes);
      std::fill_n(&ciphertexts[bad * client.scheme.ciphertext_bytes], client.scheme.ciphertext_bytes, 0);
      std::fill_n(&secrets[bad * client.scheme.shared_secret_bytes], client.scheme.shared_secret_bytes, 0);
      statuses[bad] = CTRUGPU_BAD_INPUT;
    }
    ctrugpu_call encaps = client.seeded(CTRUGPU_ENCAPS);
    ctrugpu_call decaps = client.call(CTRUGPU_DECAPS);
    for (ctrugpu_call* call : {&encaps, &decaps}) {
      if (call == &decaps && client.scheme.secret_key_is_seed()) continue;  // any bytes are a seed
      call->statuses = client.statuses;
      REQUIRE(client.run(*call) == CTRUGPU_PARTIAL);
      CHECK(last_error() == "record 1 is not a valid key");
      CHECK(client.read(client.statuses) == statuses);
      CHECK(client.read(call->shared_secrets) == secrets);
    }
    CHECK(client.read(client.ciphertexts) == ciphertexts);

    encaps.public_keys.size = client.scheme.public_key_bytes;
    REQUIRE(client.run(encaps) == CTRUGPU_PARTIAL);
    CHECK(client.read(client.statuses) == Data(client.count, CTRUGPU_BAD_INPUT));
    CHECK(client.read(client.sent) == Data(secrets.size()));
  });
}

TEST_CASE("a key set gives the bytes that its keys would, by slot", "[backend]") {
  for_each_client(5, [](Client& client) {
    client.exchange();
    const Data public_keys = client.read(client.public_keys);
    const Data secret_keys = client.read(client.secret_keys);
    const Data ciphertexts = client.read(client.ciphertexts);
    const Data secrets = client.read(client.sent);
    client.name_slots({9, 0, 4, 7, 2});
    for (const ctrugpu_buffer& buffer :
         {client.public_keys, client.secret_keys, client.ciphertexts, client.received}) {
      client.write(buffer, Data(buffer.size, 1));
    }
    for (const ctrugpu_operation operation :
         {CTRUGPU_KEYGEN, CTRUGPU_ENCAPS, CTRUGPU_DECAPS, CTRUGPU_EXPORT_KEYS}) {
      REQUIRE(client.run(client.resident(operation)) == CTRUGPU_OK);
      CHECK(client.read(client.public_keys) == public_keys);
    }
    CHECK(client.read(client.secret_keys) == secret_keys);
    CHECK(client.read(client.ciphertexts) == ciphertexts);
    CHECK(client.read(client.received) == secrets);

    ctrugpu_call decaps = client.resident(CTRUGPU_DECAPS);
    ctrugpu_call one_slot = decaps;
    one_slot.slots.size = sizeof(u32);
    ctrugpu_call one_key = client.call(CTRUGPU_DECAPS);
    one_key.secret_keys.size = client.scheme.secret_key_bytes;
    one_key.shared_secrets = client.sent;
    REQUIRE(client.run(one_slot) == CTRUGPU_OK);
    REQUIRE(client.run(one_key) == CTRUGPU_OK);
    CHECK(client.read(client.received) == client.read(client.sent));

    client.name_slots({9, 1, 4, 10, ~0U});  // an empty slot, and two beyond the set
    REQUIRE(client.run(decaps) == CTRUGPU_USAGE);
    CHECK(last_error().starts_with("record 2 names a slot"));
    CHECK(client.read(client.received) == Data(secrets.size()));
    decaps.statuses = client.statuses;
    REQUIRE(client.run(decaps) == CTRUGPU_PARTIAL);
    CHECK(client.read(client.statuses) == Data{0, CTRUGPU_USAGE, 0, CTRUGPU_USAGE, CTRUGPU_USAGE});
    Data expected = secrets;
    for (const size_t bad : {1, 3, 4})
      std::fill_n(&expected[bad * client.scheme.shared_secret_bytes], client.scheme.shared_secret_bytes, 0);
    CHECK(client.read(client.received) == expected);
  });
}

TEST_CASE("slots are loaded, replaced and erased", "[backend]") {
  for_each_client(3, [](Client& client) {
    client.exchange();
    const Data secrets = client.read(client.sent);
    const auto statuses_of = [&](ctrugpu_operation operation) {
      ctrugpu_call call = client.resident(operation);
      call.statuses = client.statuses;
      const ctrugpu_status status = client.run(call);
      REQUIRE((status == CTRUGPU_OK || status == CTRUGPU_PARTIAL));
      return client.read(client.statuses);
    };
    client.name_slots({2, 1, 0});
    ctrugpu_call load = client.resident(CTRUGPU_LOAD_KEYS);
    load.secret_keys = {};
    REQUIRE(client.run(load) == CTRUGPU_OK);
    CHECK(statuses_of(CTRUGPU_ENCAPS) == Data(3));
    CHECK(statuses_of(CTRUGPU_DECAPS) == Data(3, CTRUGPU_USAGE));
    load = client.resident(CTRUGPU_LOAD_KEYS);
    load.public_keys = {};
    REQUIRE(client.run(load) == CTRUGPU_OK);

    // None of these changes a slot.
    if (client.scheme.secret_key_is_seed()) load.public_keys = client.public_keys;  // or any change is a key
    client.overwrite(client.secret_keys, 1, 3, 1, 0x21);
    CHECK(client.run(load) == CTRUGPU_BAD_INPUT);
    for (const u32 last : {2, 6}) {
      client.name_slots({2, 1, last});
      CHECK(client.run(client.resident(CTRUGPU_KEYGEN)) == CTRUGPU_USAGE);
    }
    client.name_slots({2, 1, 0});
    CHECK(statuses_of(CTRUGPU_DECAPS) == Data(3));
    CHECK(client.read(client.received) == secrets);

    CHECK(statuses_of(CTRUGPU_LOAD_KEYS) == Data{0, CTRUGPU_BAD_INPUT, 0});
    CHECK(statuses_of(CTRUGPU_ENCAPS) == Data{0, CTRUGPU_USAGE, 0});
    ctrugpu_call erase = client.resident(CTRUGPU_ERASE_KEYS);
    erase.count = 1;
    erase.slots = {};  // so slot 0
    REQUIRE(client.run(erase) == CTRUGPU_OK);
    CHECK(statuses_of(CTRUGPU_EXPORT_KEYS) == Data{0, CTRUGPU_USAGE, CTRUGPU_USAGE});
  });
}

TEST_CASE("a secret key with a changed coefficient does not fit its public half", "[backend]") {
  for_each_client(7, [](Client& client) {
    client.exchange();
    const Data public_keys = client.read(client.public_keys);
    client.write(client.public_keys, Data(public_keys.size(), 1));
    REQUIRE(client.run(client.call(CTRUGPU_PUBLIC_KEYS)) == CTRUGPU_OK);
    REQUIRE(client.read(client.public_keys) == public_keys);
    if (client.scheme.secret_key_is_seed()) return;  // it has no coefficients

    // Records 1 to 4 take a byte of their neighbour's, in each part that comes before z.
    Data keys = client.read(client.secret_keys);
    const size_t size = client.scheme.secret_key_bytes;
    const size_t z = size - (is_hybrid(client.scheme.name) ? 64 : 32);
    for (size_t record = 1; record <= 4; record++) {
      size_t at = std::array<size_t, 4>{0, 150, size / 2, z - 18}[record - 1];
      while (keys[record * size + at] == keys[at]) at++;
      keys[record * size + at] = keys[at];
    }
    // In the prime sets this moves a coefficient of h by 1, and the key still opens ciphertexts to that h.
    keys[5 * size + z - client.scheme.public_key_bytes + 100] ^= 1;
    client.write(client.secret_keys, keys);
    Data expected(7, CTRUGPU_BAD_INPUT);
    expected.front() = expected.back() = 0;
    ctrugpu_call check = client.call(CTRUGPU_CHECK_KEYS);
    CHECK(client.run(check) == CTRUGPU_BAD_INPUT);
    CHECK(last_error() == "record 2 is not a valid key");
    check.statuses = client.statuses;
    for (const ctrugpu_buffer& given : {client.public_keys, {}}) {
      check.public_keys = given;
      CHECK(client.run(check) == CTRUGPU_PARTIAL);
      CHECK(client.read(client.statuses) == expected);
    }
  });
}

TEST_CASE("a public key that is one bit off is not a secret key's other half", "[backend]") {
  for_each_client(4, [](Client& client) {
    client.exchange();
    Data keys = client.read(client.public_keys);
    for (size_t record = 0; record < 3; record++)
      keys[record * client.scheme.public_key_bytes + 100 + 2 * record] ^= 1;
    client.write(client.public_keys, keys);
    ctrugpu_call check = client.call(CTRUGPU_CHECK_KEYS);
    check.public_keys = client.public_keys;
    check.statuses = client.statuses;
    CHECK(client.run(check) == CTRUGPU_PARTIAL);
    CHECK(client.read(client.statuses) == Data{CTRUGPU_BAD_INPUT, CTRUGPU_BAD_INPUT, CTRUGPU_BAD_INPUT, 0});
  });
}

TEST_CASE("calls work on a thread with 128 KiB of stack", "[backend][own_stack]") {
  if (const auto reason = why_unavailable(tested_backend())) return skip(*reason);
  const auto work = [](void* agreed) -> void* {
    // The program's own use of the stack. Its thread-local data takes about 20 KiB more.
    std::array<volatile u8, 8 << 10> used;
    used.front() = 0;
    ctrugpu_kem* kem = nullptr;
    ctrugpu_open("ctru-prime-1277", name_of(tested_backend()).data(), &kem);
    Data public_key(ctrugpu_public_key_size(kem)), secret_key(ctrugpu_secret_key_size(kem));
    Data ciphertext(ctrugpu_ciphertext_size(kem)), sent(ctrugpu_shared_secret_size(kem), 1),
        received(sent.size(), 2);
    ctrugpu_keygen(kem, public_key.data(), public_key.size(), secret_key.data(), secret_key.size());
    ctrugpu_encaps(kem, public_key.data(), public_key.size(), ciphertext.data(), ciphertext.size(),
                   sent.data(), sent.size());
    ctrugpu_decaps(kem, secret_key.data(), secret_key.size(), ciphertext.data(), ciphertext.size(),
                   received.data(), received.size());
    *static_cast<bool*>(agreed) =
        sent == received && ctrugpu_keygen(kem, nullptr, 1, nullptr, 1) == CTRUGPU_USAGE;
    ctrugpu_close(kem);
    return nullptr;
  };
  bool agreed = false;
  pthread_attr_t attributes;
  pthread_t thread;
  REQUIRE(pthread_attr_init(&attributes) == 0);
  REQUIRE(pthread_attr_setstacksize(&attributes, 128 << 10) == 0);
  REQUIRE(pthread_create(&thread, &attributes, work, &agreed) == 0);
  REQUIRE(pthread_join(thread, nullptr) == 0);
  CHECK(agreed);
}

TEST_CASE("a forked child closes its parent's handle, and works with its own", "[backend][fork]") {
  if (const auto reason = why_unavailable(tested_backend())) return skip(*reason);
  Client busy("cntr-768", "cpu", 200);  // so that the pool has threads
  busy.exchange();
  const char* quickest = tested_backend() == Backend::kAmx ? "ctru-prime-653" : "cntr-768";
  auto client = std::make_unique<Client>(quickest, name_of(tested_backend()), 2, Where::kAllocated);
  client->exchange();
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    client.reset();
    Client own("cntr-768", "auto", 200);
    _exit(own.run(own.call(CTRUGPU_KEYGEN)));
  }
  int status = -1;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK(status == 0);
  client->exchange();
}

}  // namespace ctrugpu::test
