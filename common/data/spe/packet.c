/*
 * A packet is a header of one or two bytes and a little-endian payload, whose length the last
 * header byte gives. An end packet or a timestamp closes the record. See "Statistical Profiling
 * Extension Sample Record Specification" in the Arm Architecture Reference Manual.
 */
#include "common/data/spe/packet.h"

enum {
	HEADER_PADDING = 0x00,
	HEADER_END = 0x01,
	HEADER_TIMESTAMP = 0x71,
	/* The rest are the bits that remain under the mask in read_packet(). */
	HEADER_EXTENDED = 0x20,
	HEADER_EVENTS = 0x42,
	HEADER_SOURCE = 0x43,
	HEADER_OPERATION = 0x48,
	HEADER_CONTEXT = 0x64,
	HEADER_COUNTER = 0x98,
	HEADER_ADDRESS = 0xb0,

	ADDRESS_PC = 0,
	ADDRESS_DATA_VIRTUAL = 2,
	ADDRESS_DATA_PHYSICAL = 3,
	COUNTER_TOTAL_LATENCY = 0,
	OPERATION_LOAD_STORE = 1,
};

#define ADDRESS_MASK ((UINT64_C(1) << 56) - 1)

static uint64_t take_payload(struct cursor *cur, uint8_t header)
{
	uint64_t payload = 0;
	for (unsigned i = 0; i < 1U << (header >> 4 & 3); i++)
		payload |= (uint64_t)cursor__u8(cur) << 8 * i;
	return payload;
}

/* The top byte holds a tag or flags. Bit 55 says which half of the address space is meant. */
static uint64_t virtual_address(uint64_t payload)
{
	return payload >> 55 & 1 ? payload | ~ADDRESS_MASK : payload & ADDRESS_MASK;
}

static void set_address(struct spe_record *record, unsigned index, uint64_t payload)
{
	if (index == ADDRESS_PC) {
		unsigned exception_level = payload >> 61 & 3;
		record->pc = virtual_address(payload);
		record->in_kernel = exception_level > 0;
		record->present |= SPE_PC;
	} else if (index == ADDRESS_DATA_VIRTUAL) {
		record->vaddr = virtual_address(payload);
		record->present |= SPE_VADDR;
	} else if (index == ADDRESS_DATA_PHYSICAL) {
		record->paddr = payload & ADDRESS_MASK;
		record->present |= SPE_PADDR;
	}
}

static void set_operation(struct spe_record *record, unsigned class, uint8_t subclass)
{
	if (class != OPERATION_LOAD_STORE)
		return;
	bool is_extended = (subclass & 0xe2) == 0x02;
	bool atomic_or_exclusive = subclass & 0x0c;
	record->is_store = subclass & 1;
	record->is_atomic = is_extended && atomic_or_exclusive;
	record->present |= SPE_ACCESS;
}

/* Returns false for an unknown header, of which it takes only the header. */
static bool read_packet(struct cursor *cur, uint8_t header, unsigned index_high,
			struct spe_record *record)
{
	unsigned index = index_high << 3 | (header & 7);
	if ((header & 0xf8) == HEADER_ADDRESS) {
		set_address(record, index, take_payload(cur, header));
	} else if ((header & 0xf8) == HEADER_COUNTER) {
		uint16_t count = take_payload(cur, header);
		if (index == COUNTER_TOTAL_LATENCY) {
			record->latency = count;
			record->present |= SPE_LATENCY;
		}
	} else if ((header & 0xcf) == HEADER_EVENTS) {
		record->events = take_payload(cur, header);
	} else if ((header & 0xcf) == HEADER_SOURCE) {
		record->source = take_payload(cur, header);
		record->present |= SPE_SOURCE;
	} else if ((header & 0xfc) == HEADER_OPERATION) {
		set_operation(record, header & 3, take_payload(cur, header));
	} else if ((header & 0xfc) == HEADER_CONTEXT) {
		record->context = take_payload(cur, header);
		record->present |= SPE_CONTEXT;
	} else {
		return false;
	}
	return true;
}

static bool read_extended_packet(struct cursor *cur, uint8_t first, uint64_t end_offset,
				 struct spe_record *record)
{
	uint8_t second = cursor__u8(cur);
	if (second != HEADER_PADDING)
		return read_packet(cur, second, first & 3, record);
	/* An alignment packet pads to the next multiple of its size. */
	uint64_t alignment = UINT64_C(2) << (first & 3);
	cursor__take(cur, (cur->remaining - end_offset) % alignment);
	return true;
}

enum spe_result spe_record__take(struct cursor *cur, uint64_t aux_offset, struct spe_record *record)
{
	uint64_t end_offset = aux_offset + cur->remaining;
	while (cur->remaining && *cur->next == HEADER_PADDING)
		cursor__u8(cur);

	*record = (struct spe_record){ 0 };
	struct cursor rest = *cur;
	bool whole = true;
	for (uint8_t header; (header = cursor__u8(&rest)) != HEADER_END && !rest.overrun;) {
		if (header == HEADER_TIMESTAMP) {
			record->timestamp = take_payload(&rest, header);
			record->present |= SPE_TIMESTAMP;
			break;
		}
		if ((header & 0xfc) == HEADER_EXTENDED)
			whole &= read_extended_packet(&rest, header, end_offset, record);
		else if (header != HEADER_PADDING)
			whole &= read_packet(&rest, header, 0, record);
	}
	if (rest.overrun)
		return SPE_NEEDS_MORE;
	*cur = rest;
	return whole ? SPE_RECORD : SPE_DAMAGED;
}
