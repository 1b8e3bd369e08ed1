#pragma once

#if !__has_include(<dns_sd.h>)
#error "Tideover's Bonjour needs Avahi's dns_sd headers: apt-get install libavahi-compat-libdnssd-dev"
#endif

#include <dns_sd.h>
