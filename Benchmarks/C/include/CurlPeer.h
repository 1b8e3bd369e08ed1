// A plain libcurl-multi client, which is the floor that Tideover is measured against.
#pragma once

typedef struct peer peer;

// `authority` is a PEM file, or NULL for plain HTTP/1.1. `headers` is one per line. A NULL `body` makes GETs.
peer *peer_new(int width, const char *authority, const char *headers, const char *body);

// Makes `count` requests, `width` at a time, and returns how many got a 200 with `size` bytes.
// With `variants` above 0, each URL ends in 64 digits that count up to it. `seconds`, if given, takes each one's time.
int peer_run(peer *peer, const char *url, int count, int variants, long size, double *seconds);

void peer_free(peer *peer);
