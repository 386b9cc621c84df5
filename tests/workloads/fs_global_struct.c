// build: cc -O2 -g -pthread
// expect: false-sharing
// names: link_stats rx_octets tx_octets
// unused: mtu port_no
// about: A receive thread and a transmit thread add, with plain loads and stores, to neighbouring
// fields of one global struct.

#include <inttypes.h>
#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "workload.h"

#define FRAMES SCALED(250000000u)

struct port_counters {
	uint32_t mtu;
	uint32_t port_no;
	volatile uint64_t rx_octets;
	APART volatile uint64_t tx_octets;
};

_Alignas(128) struct port_counters link_stats = { .mtu = 1500, .port_no = 3 };

#ifndef FIXED
_Static_assert(sizeof(struct port_counters) <= 64, "both counters are on one line");
#endif

static void *receive_loop(void *arg)
{
	for (uint32_t i = 0; i < FRAMES; i++)
		link_stats.rx_octets += 60 + (i & 1023);
	return arg;
}

static void *transmit_loop(void *arg)
{
	for (uint32_t i = 0; i < FRAMES; i++)
		link_stats.tx_octets += 60 + (i & 511);
	return arg;
}

int main(void)
{
	pthread_t a, b;
	if (pthread_create(&a, NULL, receive_loop, NULL) ||
	    pthread_create(&b, NULL, transmit_loop, NULL))
		return 1;
	pthread_join(a, NULL);
	pthread_join(b, NULL);
	printf("checksum %" PRIu64 "\n", link_stats.rx_octets * 31 + link_stats.tx_octets);
	return 0;
}
