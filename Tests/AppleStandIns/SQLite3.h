#include "/usr/include/sqlite3.h"
