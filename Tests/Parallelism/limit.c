#include <stdlib.h>

// Plain `swift test` starts every test at once. On a machine with few cores, a task then waits so long for a thread
// that real timeouts pass. Swift Testing 6.3 reads a limit from the environment before any of our Swift code runs, so
// it is set here, as the test program loads. A value that is already set stays.
__attribute__((constructor)) static void limit_tests_at_once(void) {
  setenv("SWT_EXPERIMENTAL_MAXIMUM_PARALLELIZATION_WIDTH", "16", 0);
}
