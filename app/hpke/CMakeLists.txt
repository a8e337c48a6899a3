ctrugpu_library(hpke SOURCES hpke.cpp LINK ctrugpu_base OpenSSL::Crypto)
target_compile_options(ctrugpu_hpke PRIVATE $<$<CONFIG:Release>:-O2>)
