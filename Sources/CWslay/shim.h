#pragma once

#if !__has_include(<wslay/wslay.h>)
#error "TideoverLive needs libwslay's headers: apt-get install libwslay-dev"
#endif

#include <wslay/wslay.h>
