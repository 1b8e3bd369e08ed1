#pragma once

#if !__has_include(<sqlite3.h>)
#error "Tideover's outbox and cache need SQLite's headers: apt-get install libsqlite3-dev"
#endif

#include <sqlite3.h>
