#include "CurlPeer.h"

#ifdef __linux__
#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

struct slot {
  CURL *easy;
  double start;
  size_t size;
  char body[4096];
};

struct peer {
  CURLM *multi;
  int epoll, width;
  double timer;  // When libcurl wants to be called; negative for never.
  struct curl_slist *headers;
  struct slot slots[];
};

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

static size_t on_body(char *bytes, size_t one, size_t count, void *context) {
  struct slot *slot = context;
  if (slot->size + count > sizeof slot->body) return 0;
  memcpy(slot->body + slot->size, bytes, count);
  slot->size += count;
  return count;
}

static int on_socket(CURL *easy, curl_socket_t socket, int interest, void *context, void *is_known) {
  peer *self = context;
  struct epoll_event event = {
      (interest & CURL_POLL_IN ? EPOLLIN : 0) | (interest & CURL_POLL_OUT ? EPOLLOUT : 0), {.fd = socket}};
  epoll_ctl(self->epoll, interest == CURL_POLL_REMOVE ? EPOLL_CTL_DEL : is_known ? EPOLL_CTL_MOD : EPOLL_CTL_ADD,
            socket, &event);
  if (interest != CURL_POLL_REMOVE) curl_multi_assign(self->multi, socket, self);
  return 0;
}

static int on_timer(CURLM *multi, long milliseconds, void *context) {
  ((peer *)context)->timer = milliseconds < 0 ? -1 : now() + milliseconds / 1e3;
  return 0;
}

peer *peer_new(int width, const char *authority, const char *headers, const char *body) {
  peer *self = calloc(1, sizeof(peer) + width * sizeof(struct slot));
  *self = (peer){curl_multi_init(), epoll_create1(EPOLL_CLOEXEC), width, -1, NULL};
  curl_multi_setopt(self->multi, CURLMOPT_SOCKETFUNCTION, on_socket);
  curl_multi_setopt(self->multi, CURLMOPT_SOCKETDATA, self);
  curl_multi_setopt(self->multi, CURLMOPT_TIMERFUNCTION, on_timer);
  curl_multi_setopt(self->multi, CURLMOPT_TIMERDATA, self);
  curl_multi_setopt(self->multi, CURLMOPT_MAXCONNECTS, 256L);
  char *lines = strdup(headers), *rest = lines;
  while (rest) self->headers = curl_slist_append(self->headers, strsep(&rest, "\n"));
  free(lines);

  for (struct slot *slot = self->slots; slot < self->slots + width; slot++) {
    CURL *easy = slot->easy = curl_easy_init();
    curl_easy_setopt(easy, CURLOPT_PRIVATE, slot);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, slot);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, self->headers);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    if (body) curl_easy_setopt(easy, CURLOPT_COPYPOSTFIELDS, body);
    if (!authority) continue;
    curl_easy_setopt(easy, CURLOPT_CAINFO, authority);
    curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    curl_easy_setopt(easy, CURLOPT_PIPEWAIT, 1L);
  }
  return self;
}

static void start(peer *self, struct slot *slot, const char *url, int number, int variants) {
  char numbered[512];
  if (variants > 0) snprintf(numbered, sizeof numbered, "%s%064d", url, number % variants);
  curl_easy_setopt(slot->easy, CURLOPT_URL, variants > 0 ? numbered : url);
  slot->size = 0;
  slot->start = now();
  curl_multi_add_handle(self->multi, slot->easy);
}

int peer_run(peer *self, const char *url, int count, int variants, long size, double *seconds) {
  int started = 0, ended = 0, good = 0, unused;
  for (; started < self->width && started < count; started++) start(self, &self->slots[started], url, started, variants);

  for (double limit = now() + 300; ended < count && now() < limit;) {
    struct epoll_event events[256];
    double left = self->timer < 0 ? 1 : self->timer - now();
    int ready = epoll_wait(self->epoll, events, 256, left <= 0 ? 0 : (int)(left * 1e3) + 1);
    for (int index = 0; index < ready; index++) {
      int flags = events[index].events;
      curl_multi_socket_action(self->multi, events[index].data.fd,
                               (flags & ~EPOLLOUT ? CURL_CSELECT_IN : 0) | (flags & EPOLLOUT ? CURL_CSELECT_OUT : 0),
                               &unused);
    }
    if (self->timer >= 0 && self->timer <= now()) {
      self->timer = -1;
      curl_multi_socket_action(self->multi, CURL_SOCKET_TIMEOUT, 0, &unused);
    }
    for (CURLMsg *message; (message = curl_multi_info_read(self->multi, &unused));) {
      struct slot *slot;
      long status;
      curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &slot);
      curl_easy_getinfo(slot->easy, CURLINFO_RESPONSE_CODE, &status);
      good += message->data.result == CURLE_OK && status == 200 && (long)slot->size == size;
      curl_multi_remove_handle(self->multi, slot->easy);
      if (seconds) seconds[ended] = now() - slot->start;
      ended++;
      if (started < count) start(self, slot, url, started++, variants);
    }
  }
  return good;
}

void peer_free(peer *self) {
  for (int index = 0; index < self->width; index++) curl_easy_cleanup(self->slots[index].easy);
  curl_multi_cleanup(self->multi);
  curl_slist_free_all(self->headers);
  close(self->epoll);
  free(self);
}
#endif
