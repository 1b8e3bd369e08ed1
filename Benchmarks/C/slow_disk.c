#include "SlowDisk.h"

#ifdef __linux__
#include <sys/syscall.h>
#include <unistd.h>

static _Atomic int delay;

void set_sync_delay(int microseconds) { delay = microseconds; }

// A definition in the executable takes the place of the C library's, for SQLite too.
static int slowly(long call, int descriptor) {
  if (delay > 0) usleep(delay);
  return (int)syscall(call, descriptor);
}

int fsync(int descriptor) { return slowly(SYS_fsync, descriptor); }
int fdatasync(int descriptor) { return slowly(SYS_fdatasync, descriptor); }
#endif
