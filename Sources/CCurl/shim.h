// Typed forms of libcurl's variadic functions, which Swift cannot call.
#pragma once

#if !__has_include(<curl/curl.h>)
#error "Tideover needs libcurl's headers: apt-get install libcurl4-openssl-dev"
#endif

#include <curl/curl.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <sys/eventfd.h>

#if LIBCURL_VERSION_NUM < 0x075000
#error "Tideover needs libcurl 7.80 or later, to prove that a request was not sent"
#endif

static inline CURLcode tide_set_long(CURL *easy, CURLoption option, long value) {
  return curl_easy_setopt(easy, option, value);
}

static inline CURLcode tide_set_size(CURL *easy, CURLoption option, curl_off_t value) {
  return curl_easy_setopt(easy, option, value);
}

static inline CURLcode tide_set_text(CURL *easy, CURLoption option, const char *value) {
  return curl_easy_setopt(easy, option, value);
}

static inline CURLcode tide_set_pointer(CURL *easy, CURLoption option, const void *value) {
  return curl_easy_setopt(easy, option, value);
}

static inline CURLcode tide_set_data_callback(CURL *easy, CURLoption option, curl_write_callback value) {
  return curl_easy_setopt(easy, option, value);
}

static inline CURLcode tide_set_prereq_callback(CURL *easy, curl_prereq_callback value) {
  return curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, value);
}

static inline CURLcode tide_set_debug_callback(CURL *easy, curl_debug_callback value) {
  return curl_easy_setopt(easy, CURLOPT_DEBUGFUNCTION, value);
}

static inline void tide_set_socket_callbacks(
    CURL *easy, void *context, curl_opensocket_callback open, curl_closesocket_callback close) {
  curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open);
  curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, context);
  curl_easy_setopt(easy, CURLOPT_CLOSESOCKETFUNCTION, close);
  curl_easy_setopt(easy, CURLOPT_CLOSESOCKETDATA, context);
}

// Without this, cancelling a transfer blocks until its DNS lookup ends. The option is new in 7.87.
static inline void tide_abandon_lookups(CURL *easy) {
#if LIBCURL_VERSION_NUM >= 0x075700
  curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
#endif
}

// fallocate with FALLOC_FL_KEEP_SIZE, which Swift's Glibc module leaves out.
static inline long tide_reserve(int descriptor, long size) {
  return syscall(SYS_fallocate, descriptor, 1, 0L, size);
}

static inline long tide_get_long(CURL *easy, CURLINFO info) {
  long value = 0;
  curl_easy_getinfo(easy, info, &value);
  return value;
}

static inline CURLMcode tide_multi_set_long(CURLM *multi, CURLMoption option, long value) {
  return curl_multi_setopt(multi, option, value);
}

static inline CURLSHcode tide_share_connections(CURLSH *share) {
  return curl_share_setopt(share, CURLSHOPT_SHARE, CURL_LOCK_DATA_CONNECT);
}

static inline curl_socket_t tide_get_socket(CURL *easy) {
  curl_socket_t descriptor = CURL_SOCKET_BAD;
  curl_easy_getinfo(easy, CURLINFO_ACTIVESOCKET, &descriptor);
  return descriptor;
}

// The call is deprecated, but nothing else makes the socket interface look at every transfer.
static inline void tide_multi_visit_all(CURLM *multi) {
  int running = 0;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  curl_multi_socket_all(multi, &running);
#pragma GCC diagnostic pop
}

// The start of the kernel's struct tcp_info. The C library's copy of it may end before the byte counts.
struct tide_tcp_info {
  uint8_t state, ca_state, retransmits, probes, unused_bytes[4];
  uint32_t unused_counts[11];
  uint32_t last_data_recv, last_ack_recv;  // milliseconds ago
  uint32_t unused_sizes[2];
  uint32_t rtt, rttvar;  // microseconds
  uint32_t unused_windows[7];
  uint64_t unused_rates[2];
  uint64_t bytes_acked, bytes_received;
};
_Static_assert(offsetof(struct tide_tcp_info, last_ack_recv) == offsetof(struct tcp_info, tcpi_last_ack_recv), "");
_Static_assert(offsetof(struct tide_tcp_info, rtt) == offsetof(struct tcp_info, tcpi_rtt), "");
_Static_assert(offsetof(struct tide_tcp_info, bytes_acked) == 120, "");

// The bytes that have been written to a socket and that its peer has not acknowledged.
static inline int tide_unacknowledged_bytes(int descriptor) {
  int count = 0;
  ioctl(descriptor, SIOCOUTQ, &count);
  return count;
}

static inline void tide_multi_set_callbacks(
    CURLM *multi, void *context, curl_socket_callback socket, curl_multi_timer_callback timer) {
  curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, socket);
  curl_multi_setopt(multi, CURLMOPT_SOCKETDATA, context);
  curl_multi_setopt(multi, CURLMOPT_TIMERFUNCTION, timer);
  curl_multi_setopt(multi, CURLMOPT_TIMERDATA, context);
}

static inline curl_off_t tide_get_size(CURL *easy, CURLINFO info) {
  curl_off_t value = 0;
  curl_easy_getinfo(easy, info, &value);
  return value;
}
