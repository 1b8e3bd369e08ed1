#pragma once

#if !__has_include(<zlib.h>)
#error "Tideover needs zlib's headers: apt-get install zlib1g-dev"
#endif

#include <zlib.h>

// inflateInit2 is a macro, which Swift cannot call.
static inline int tide_inflate_init(z_stream *stream, int windowBits) {
  return inflateInit2(stream, windowBits);
}
