#pragma once

#if !__has_include(<openssl/sha.h>)
#error "Tideover's cache and push sender need OpenSSL's headers: apt-get install libssl-dev"
#endif

#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/sha.h>
