ctrugpu_library(checksum HOT SOURCES crc32c.cpp LINK ctrugpu_base)
ctrugpu_library(records
  SOURCES asn1.cpp bare.cpp container.cpp decaps_by_id.cpp encrypted_key.cpp kem_job.cpp keys.cpp pairing.cpp
          pkix.cpp pkix_objects.cpp record_file.cpp record_rows.cpp records.cpp rewrite.cpp selection.cpp table.cpp
  LINK ctrugpu_checksum ctrugpu_tables OpenSSL::Crypto)
