ctrugpu_library(portable HOT SOURCES ctru.cpp ctru_ntt.cpp hybrid.cpp ml_kem.cpp ml_kem_ntt.cpp ntru_hps.cpp seeds.cpp
  sponge.cpp x25519.cpp LINK ctrugpu_scheme)
