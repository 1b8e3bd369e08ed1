// Stands in for a slower disk.
#pragma once

// Makes every later fsync and fdatasync in this process take this much longer.
void set_sync_delay(int microseconds);
