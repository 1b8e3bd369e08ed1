#pragma once

#if !__has_include(<openssl/sha.h>)
#error "Tideover's cache needs OpenSSL's headers: apt-get install libssl-dev"
#endif

#include <openssl/sha.h>
