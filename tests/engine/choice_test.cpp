// From what a user typed to a back end. These hold on any machine; tests/gpu has those that need known
// devices.
#include "engine/choice.hpp"

#include "tests/support/round_trips.hpp"

namespace ctrugpu::test {
namespace {

constexpr u64 kHugeJob = u64{1} << 40;
constexpr int kAbsentDevice = 9999;

}  // namespace

TEST_CASE("schemes are found by name, in any case") {
  for (const SchemeEntry& scheme : all_schemes()) CHECK(&find_scheme(scheme.name) == &scheme);
  CHECK(&find_scheme("ML-KEM-768") == &find_scheme("ml-kem-768"));
}

TEST_CASE("an unknown scheme is a usage error that suggests the nearest") {
  const auto refusal = [](const std::string& name) {
    const Error error = error_of([&] { find_scheme(name); });
    CHECK(error.kind() == ErrorKind::kUsage);
    return error;
  };
  CHECK(mentions(refusal("mlkem768"), "did you mean ml-kem-768?"));
  CHECK(mentions(refusal("ctru-prime-671"), "did you mean ctru-prime-"));
  CHECK(mentions(refusal("ntruhps2048677"), "did you mean ntru-hps-2048-677?"));
  CHECK(mentions(refusal("Kyber768"), "Kyber is not another name for ML-KEM"));
  for (const char* name :
       {"xwing", "X_Wing", "x-wign", "mlkem768x25519", "MLKEM768-X25519", "ml-kem-768+x25519"}) {
    CAPTURE(name);
    CHECK(mentions(refusal(name), "did you mean x-wing?"));
  }
  for (const char* name : {"X25519MLKEM768", "x25519_mlkem768", "x25519-mlkem-768", "x25519-ml-kem-786"}) {
    CAPTURE(name);
    CHECK(mentions(refusal(name), "did you mean x25519-ml-kem-768?"));
  }
  for (const char* other :
       {"sntrup761", "SecP256r1MLKEM768", "x25519-ml-kem-512", "mlkem1024x448", "p256_mlkem768",
        "ntru-prime-761", "ml-dsa-768", "ntruhrss701", "FrodoKEM-640-AES", "hqc-128", "rsa"}) {
    CAPTURE(other);
    CHECK(mentions(refusal(other), "not supported"));
  }
  CHECK(mentions(refusal(""), "ctrugpu info"));
  CHECK(std::string_view(refusal(std::string(100000, 'x')).what()).size() < 200);
}

TEST_CASE("devices are an index, a list of different ones, or all") {
  CHECK(parse_devices("0") == std::vector{0});
  CHECK(parse_devices("2,0,11") == std::vector{2, 0, 11});
  CHECK(parse_devices("ALL").size() == std::max<size_t>(gpu::survey().devices.size(), 1));
  for (const char* text : {"", ",", "0,", ",0", "0,,1", "0,0", "-1", "+1", " 1", "1 ", "1.5", "0x1", "gpu",
                           "all,0", "99999999999"}) {
    CAPTURE(text);
    CHECK(error_of([&] { parse_devices(text); }).kind() == ErrorKind::kUsage);
  }
}

TEST_CASE("an unknown back end is a usage error that lists the known") {
  const Error error = error_of([] { backend_for("cuda", all_schemes().front(), kHugeJob); });
  CHECK(error.kind() == ErrorKind::kUsage);
  for (const Backend backend : kBackends) {
    CHECK(mentions(error, name_of(backend)));
    CHECK((backend_named(name_of(backend)) == backend));
  }
}

TEST_CASE("cpu is the widest back end that this CPU runs, and auto takes it for a small job") {
  const SchemeEntry& scheme = find_scheme(kDefaultScheme);
  const Backend widest = !why_unavailable(Backend::kAmx)      ? Backend::kAmx
                         : !why_unavailable(Backend::kAvx512) ? Backend::kAvx512
                         : !why_unavailable(Backend::kAvx2)   ? Backend::kAvx2
                                                              : Backend::kPortable;
  CHECK(backend_for("cpu", scheme, kHugeJob) == widest);
  CHECK(backend_for("Auto", scheme, 1) == widest);
  CHECK(backend_for("PORTABLE", scheme, kHugeJob) == Backend::kPortable);
}

TEST_CASE("only auto falls back") {
  SchemeEntry plain = find_scheme("cntr-768");
  plain.cpu = {plain.cpu_kem(Backend::kPortable)};
  const EngineSettings settings = {.devices = {kAbsentDevice}};
  CHECK(backend_for("auto", plain, kHugeJob, settings) == Backend::kPortable);
  for (const char* request : {"avx2", "avx512", "amx", "gpu", "cuda-core", "tensor-core"}) {
    CAPTURE(request);
    const Error error = error_of([&] { backend_for(request, plain, kHugeJob, settings); });
    CHECK(error.kind() == ErrorKind::kUnavailable);
    CHECK(mentions(error, std::string(request) + " is unavailable: "));
    if (const auto backend = backend_named(request)) {
      CHECK(error_of([&] { Engine(plain, *backend, settings); }).kind() == ErrorKind::kUnavailable);
    }
  }
}

}  // namespace ctrugpu::test
