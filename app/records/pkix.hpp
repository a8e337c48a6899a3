// ML-KEM keys in their standard forms: SubjectPublicKeyInfo, PKCS #8 and X.509, as PEM, base64 or DER.
#pragma once

#include "app/records/record_file.hpp"
#include "app/text/pem.hpp"

namespace ctrugpu::files {

// Throws a usage Error unless such records have a standard form.
void require_pkix_form(const Description& description);

// `pem` stands at the start of a block, or is null for DER. Keys that come as seeds are expanded, and keep
// their seeds. Secret keys that have their public keys beside them are read as those if they are expected.
std::unique_ptr<RecordReader> read_pkix(Input& input, std::unique_ptr<PemReader> pem,
                                        const Expected& expected);

// A secret key whose seed the block lacks is written in the expanded form.
std::unique_ptr<RecordWriter> write_pkix(Sink& sink, const Description& description);

}  // namespace ctrugpu::files
