// Run under Valgrind, which reports any branch or address that depends on the bytes marked secret here.
#include <valgrind/memcheck.h>

#include <vector>

#include "app/age/bech32.hpp"
#include "app/records/crc32c.hpp"
#include "app/text/encoding.hpp"
#include "app/text/file_type.hpp"
#include "base/constant_time.hpp"

void ctrugpu::declassify_bytes(const void* data, size_t size) {
  VALGRIND_MAKE_MEM_DEFINED(data, size);
}

int main() {
  using namespace ctrugpu;
  using namespace ctrugpu::files;
  bool decoded = RUNNING_ON_VALGRIND != 0;
  for (const size_t size : {32, 48, 1353, 1571, 2738}) {  // whole and partial vectors, and each padding
    std::vector<u8> secret(size, 0xa7);
    VALGRIND_MAKE_MEM_UNDEFINED(secret.data(), size);
    decoded &= declassify(crc32c(secret) ^ crc32c_portable(secret)) == 0;
    Input raw("secret", secret);
    decoded &= recognise(raw) == FileType::kOtherBinary;

    std::vector<u8> marked = secret;  // A seed can start with the bytes of a byte-order mark.
    marked.insert(marked.begin(), {0xff, 0xfe});
    Input raw_marked("secret", marked);
    decoded &= recognise(raw_marked) == FileType::kOtherBinary;

    decoded &= age::decode_bech32("AGE-", text_of(age::encode_bech32("AGE-", secret))).has_value();

    std::vector<u8> digits(2 * size);
    encode_hex(secret, digits.data());
    decoded &= all_hex(text_of(digits)) && decode_hex(text_of(digits), secret.data());
    decoded &= !resembles_base64(text_of(digits));
    for (const Padding padding : {Padding::kWith, Padding::kWithout}) {
      digits.resize(base64_size(size, padding));
      encode_base64(secret, digits.data(), padding);
      decoded &= decode_base64(text_of(digits), secret.data(), padding) == size;
    }
  }
  return decoded ? 0 : 1;
}
