#pragma once

#if !__has_include(<turbojpeg.h>) || !__has_include(<png.h>) || !__has_include(<webp/decode.h>)
#error "TideoverImages needs codec headers: apt-get install libturbojpeg0-dev libpng-dev libwebp-dev"
#endif

#include <png.h>
#include <turbojpeg.h>
#include <webp/decode.h>

// PNG_FORMAT_RGBA is built from other macros, which Swift cannot import.
static const png_uint_32 tide_png_rgba = PNG_FORMAT_RGBA;
