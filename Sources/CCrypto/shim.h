#pragma once

#if !__has_include(<openssl/sha.h>)
#error "Tideover's cache, sign-in, live connections and push sender need OpenSSL's headers: apt-get install libssl-dev"
#endif

#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/sha.h>

// These calls are deprecated, but unlike SHA256() and SHA1() they use none of OpenSSL's global state, which an exit
// handler may free while one of our threads is still hashing.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static inline void tide_sha256(const void *bytes, size_t count, unsigned char *digest) {
  SHA256_CTX context;
  SHA256_Init(&context);
  SHA256_Update(&context, bytes, count);
  SHA256_Final(digest, &context);
}

static inline void tide_sha1(const void *bytes, size_t count, unsigned char *digest) {
  SHA_CTX context;
  SHA1_Init(&context);
  SHA1_Update(&context, bytes, count);
  SHA1_Final(digest, &context);
}

#pragma GCC diagnostic pop
