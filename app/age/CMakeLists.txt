ctrugpu_library(age
  SOURCES
    armor.cpp bech32.cpp crypto.cpp file.cpp header.cpp key_file.cpp keys.cpp kind.cpp many_files.cpp
    passphrase.cpp payload.cpp plugin.cpp protected.cpp reencrypt.cpp scrypt.cpp unlocker.cpp wrap.cpp
    x25519.cpp
  LINK ctrugpu_hpke ctrugpu_text ctrugpu_engine OpenSSL::Crypto)
# At -O1, a vector with its own allocator makes a call for every byte.
target_compile_options(ctrugpu_age PRIVATE $<$<CONFIG:Release>:-O2>)
